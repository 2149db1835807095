"""harmonic forge"""

from cyclopts import App

app = App(name="forge")
