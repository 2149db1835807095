"""harmonic key, harmonic password"""

import sys
from getpass import getpass
from typing import Annotated, Any

from cyclopts import App, Parameter

from domain.errors import InvalidError
from ops.cli import terminal
from ops.cli.session import Session

app = App(name="key", help="API keys.")
password = App(name="password", help="The operator's password for the console.")

_FIELDS = "name readOnly createdAt"


@app.command
def add(
    name: str,
    /,
    *,
    read_only: Annotated[bool, Parameter(help="It can read everything, and change nothing.")] = False,
    session: Session = Session(),
) -> None:
    """Make a key and print it, this once. A program sends it as a bearer token, or has it in HARMONIC_TOKEN."""
    query = "mutation($name: String!, $r: Boolean!) { addKey(name: $name, readOnly: $r) { name readOnly secret } }"
    added = session.client.ask(query, name=name, r=read_only)
    session.show(added, added["secret"])
    if not session.json:
        print(f"That is the key {name}. Copy it now: it cannot be shown again.", file=sys.stderr)


@app.command(name="list")
def list_(*, session: Session = Session()) -> None:
    """Show the keys' names."""
    keys = session.client.ask(f"{{ keys {{ {_FIELDS} }} }}")
    session.show(keys, _table(keys) if keys else "There are no keys. Make one with `harmonic key add NAME`.")


@app.command
def revoke(name: str, /, *, session: Session = Session()) -> None:
    """Shut a key out at once, and end its open streams."""
    left = session.client.ask(f"mutation($name: String!) {{ revokeKey(name: $name) {{ {_FIELDS} }} }}", name=name)
    session.show(left, f"Revoked the key {name}.")


@password.command(name="set")
def set_(*, session: Session = Session()) -> None:
    """Ask for a new password, or read it from standard input. Every browser is signed out."""
    client = session.client  # Found first, so that nobody types a password for a service that is not running.
    client.ask("mutation($password: String!) { setPassword(password: $password) }", password=_new_password())
    session.show({"hasPassword": True}, f"The password is set. Sign in at {client.url}/login.")


@password.command
def clear(*, session: Session = Session()) -> None:
    """Remove the password. Every browser is signed out."""
    session.client.ask("mutation { clearPassword }")
    session.show({"hasPassword": False}, "There is no password now. `harmonic open` signs a browser in.")


def _new_password() -> str:
    if not sys.stdin.isatty():
        return sys.stdin.read().removeprefix("\ufeff").rstrip("\r\n")
    if (typed := getpass("New password: ")) != getpass("Once more: "):
        raise InvalidError("The two passwords differ, so nothing was changed. Try again.")
    return typed


def _table(keys: list[Any]) -> str:
    rows = [(key["name"], "read-only" if key["readOnly"] else "full", key["createdAt"][:10]) for key in keys]
    return terminal.table(("KEY", "ACCESS", "MADE"), rows)
