"""harmonic config"""

import json
from typing import Annotated, Any

from cyclopts import App, Parameter

from domain.text import one_line
from ops.cli import terminal
from ops.cli.session import InWorkspace, Session

app = App(name="config", help="Settings. Without --workspace, the global ones.")

_FIELDS = "key value source inherited levels help"


def as_typed(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


@app.command(name="list")
def list_(*, workspace: InWorkspace = None, session: Session = Session()) -> None:
    """Show every setting, its value and where that comes from."""
    found = session.client.ask(f"query($w: String) {{ settings(workspace: $w) {{ {_FIELDS} }} }}", w=workspace)
    rows = [(s["key"], one_line(as_typed(s["value"]), 60), s["source"].lower()) for s in found]
    session.show(found, terminal.table(("KEY", "VALUE", "FROM"), rows))


@app.command
def get(key: str, /, *, workspace: InWorkspace = None, session: Session = Session()) -> None:
    """Print the value in force."""
    query = "query($key: String!, $w: String) { setting(key: $key, workspace: $w) { value } }"
    value = session.client.ask(query, key=key, w=workspace)["value"]
    session.show(value, as_typed(value))


@app.command(name="set")
def set_(
    key: str,
    value: Annotated[str, Parameter(allow_leading_hyphen=True, help="JSON or bare text.")],
    /,
    *,
    workspace: InWorkspace = None,
    session: Session = Session(),
) -> None:
    """Set a value, which the levels below inherit."""
    changed = change(session, key, value, workspace)
    session.show(changed, f"{key} is now {as_typed(changed['value'])}.")


@app.command
def unset(key: str, /, *, workspace: InWorkspace = None, session: Session = Session()) -> None:
    """Go back to inheriting."""
    query = f"mutation($key: String!, $w: String) {{ resetSetting(key: $key, workspace: $w) {{ {_FIELDS} }} }}"
    changed = session.client.ask(query, key=key, w=workspace)
    session.show(changed, f"{key} now inherits {as_typed(changed['value'])}.")


def pause(*, session: Session = Session()) -> None:
    """Turn the master switch off. Attempts that are running finish, and no other starts by itself."""
    session.show(change(session, "autoRunner.masterSwitch", "false"), "Automatic running is paused.")


def resume(*, session: Session = Session()) -> None:
    """Turn the master switch on."""
    session.show(change(session, "autoRunner.masterSwitch", "true"), "Automatic running is on.")


def change(session: Session, key: str, text: str, workspace: str | None = None) -> Any:
    mutation = "mutation($key: String!, $text: String!, $w: String)"
    query = f"{mutation} {{ setSetting(key: $key, text: $text, workspace: $w) {{ {_FIELDS} }} }}"
    return session.client.ask(query, key=key, text=text, w=workspace)
