"""harmonic audit"""

from cyclopts import App

app = App()
