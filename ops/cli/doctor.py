"""harmonic doctor"""

from cyclopts import App

doctor = App()
