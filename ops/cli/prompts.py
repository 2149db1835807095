"""harmonic prompts"""

from cyclopts import App

app = App()
