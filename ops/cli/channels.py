"""harmonic channels"""

from cyclopts import App

app = App()
