"""harmonic agent"""

from cyclopts import App

agent = App(name="agent")
