"""harmonic secrets"""

from cyclopts import App

app = App()
