"""harmonic export"""

from cyclopts import App

app = App()
export = App()
