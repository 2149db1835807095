"""harmonic secret"""

import sys
from getpass import getpass
from typing import Annotated

from cyclopts import App, Parameter

from domain.errors import InvalidError
from ops.cli import terminal
from ops.cli.jobs import local
from ops.cli.session import InWorkspace, Session, UsageError

app = App(name="secret", help="Credentials that Harmonic keeps, encrypted. Without --workspace, the global ones.")

_FIELDS = "{ name workspace setAt }"


@app.command(name="list")
def list_(*, workspace: InWorkspace = None, session: Session = Session()) -> None:
    """Show which Secrets are set. Their values are never shown."""
    found = session.client.ask(f"query($w: String) {{ secrets(workspace: $w) {_FIELDS} }}", w=workspace)
    rows = [(secret["name"], secret["workspace"] or "(global)", local(secret["setAt"])) for secret in found]
    session.show(found, terminal.table(("NAME", "WORKSPACE", "SET"), rows) if rows else "No Secret is set.")


@app.command(name="set")
def set_(
    name: str,
    /,
    *more: Annotated[str, Parameter(show=False)],
    workspace: InWorkspace = None,
    session: Session = Session(),
) -> None:
    """Set a Secret. The value is typed at a prompt or piped in, which keeps it out of the shell's history."""
    if more:
        raise UsageError("Others could see a value given as an argument. Pipe it in, or type it when asked.")
    client = session.client
    try:
        value = getpass(f"{name}: ") if sys.stdin.isatty() else sys.stdin.buffer.read().decode()
    except (UnicodeDecodeError, EOFError):
        raise InvalidError("A Secret must be text. Send it as UTF-8.") from None
    query = (
        f"mutation($n: String!, $v: String!, $w: String) {{ setSecret(name: $n, value: $v, workspace: $w) {_FIELDS} }}"
    )
    session.show(client.ask(query, n=name, v=value, w=workspace), f"{name} is set.")


@app.command
def clear(name: str, /, *, workspace: InWorkspace = None, session: Session = Session()) -> None:
    """Destroy a Secret's value."""
    query = f"mutation($n: String!, $w: String) {{ clearSecret(name: $n, workspace: $w) {_FIELDS} }}"
    session.show(session.client.ask(query, n=name, w=workspace), f"{name} is cleared.")
