"""harmonic key, harmonic password"""

from cyclopts import App

app = App()
password = App()
