"""harmonic stats"""

from cyclopts import App

stats = App()
