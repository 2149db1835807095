"""harmonic jobs"""

from cyclopts import App

app = App()
