"""harmonic replay"""

from cyclopts import App

replay = App()
why = App()
