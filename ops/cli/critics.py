"""harmonic critics"""

from cyclopts import App

app = App()
