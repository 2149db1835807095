"""harmonic tracker"""

from cyclopts import App

app = App(name="tracker")
