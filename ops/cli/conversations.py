"""harmonic chat"""

from cyclopts import App

app = App(name="chat")
