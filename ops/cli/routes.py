"""harmonic route"""

from typing import Any

from cyclopts import App

from ops.cli import terminal
from ops.cli.session import InWorkspace, Session

app = App(name="route", help="Routing Labels. Without --workspace, for every Workspace.")


@app.command
def add(
    label: str,
    /,
    *,
    harness: str,
    model: str | None = None,
    workspace: InWorkspace = None,
    session: Session = Session(),
) -> None:
    """Send tickets that carry a label to a Harness and Model."""
    query = """mutation($label: String!, $harness: String!, $model: String, $w: String) {
        addRoute(label: $label, harness: $harness, model: $model, workspace: $w) { value }
    }"""
    _show(session, session.client.ask(query, label=label, harness=harness, model=model, w=workspace))


@app.command(name="list")
def list_(*, workspace: InWorkspace = None, session: Session = Session()) -> None:
    """Show the Routing Labels. The first that a ticket carries wins."""
    query = 'query($w: String) { setting(key: "routing.labels", workspace: $w) { value } }'
    _show(session, session.client.ask(query, w=workspace))


@app.command
def remove(label: str, /, *, workspace: InWorkspace = None, session: Session = Session()) -> None:
    """Remove a Routing Label. In a Workspace, a global one is turned off there."""
    query = "mutation($label: String!, $w: String) { removeRoute(label: $label, workspace: $w) { value } }"
    _show(session, session.client.ask(query, label=label, w=workspace))


@app.command
def order(labels: list[str], /, *, workspace: InWorkspace = None, session: Session = Session()) -> None:
    """Put these Routing Labels first, in this order."""
    query = "mutation($labels: [String!]!, $w: String) { orderRoutes(labels: $labels, workspace: $w) { value } }"
    _show(session, session.client.ask(query, labels=labels, w=workspace))


def _show(session: Session, setting: Any) -> None:
    rows = [(route["name"], route["harness"], route.get("model")) for route in setting["value"]]
    session.show(
        setting["value"], terminal.table(("LABEL", "HARNESS", "MODEL"), rows) if rows else "There are no routes."
    )
