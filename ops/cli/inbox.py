"""harmonic inbox"""

from cyclopts import App

inbox = App()
