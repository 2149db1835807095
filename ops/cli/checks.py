"""harmonic check"""

import re
import shlex
from pathlib import Path
from typing import Annotated, Any

from cyclopts import App, Parameter

from ops.cli import terminal
from ops.cli.session import InWorkspace, Session, pairs

app = App(name="check", help="What must pass before a merge. Without --workspace, for every Workspace.")


@app.command
def add(
    name: str,
    command: list[str],
    /,
    *,
    workspace: InWorkspace = None,
    directory: Annotated[str, Parameter(help="Where it runs, relative to the repository's root.")] = ".",
    env: Annotated[list[str] | None, Parameter(help="NAME=VALUE. It is recorded in the log, so no secrets.")] = None,
    timeout: Annotated[float, Parameter(help="Seconds.")] = 600,
    session: Session = Session(),
) -> None:
    """Add a check, or replace the one of that name: `harmonic check add tests -- pytest -q`."""
    check = {"name": name, "command": as_argv(command), "directory": directory, "timeoutSeconds": timeout}
    show(session, put(session, check | {"env": pairs("--env", env)}, workspace))


@app.command(name="list")
def list_(*, workspace: InWorkspace = None, session: Session = Session()) -> None:
    """Show the checks in the order they run."""
    show(
        session,
        session.client.ask('query($w: String) { setting(key: "checks", workspace: $w) { value } }', w=workspace),
    )


@app.command
def remove(name: str, /, *, workspace: InWorkspace = None, session: Session = Session()) -> None:
    """Remove a check. In a Workspace, a global one is turned off there."""
    query = "mutation($name: String!, $w: String) { removeCheck(name: $name, workspace: $w) { value } }"
    show(session, session.client.ask(query, name=name, w=workspace))


@app.command
def order(names: list[str], /, *, workspace: InWorkspace = None, session: Session = Session()) -> None:
    """Put these checks first, in this order."""
    query = "mutation($names: [String!]!, $w: String) { orderChecks(names: $names, workspace: $w) { value } }"
    show(session, session.client.ask(query, names=names, w=workspace))


def as_argv(words: list[str]) -> list[str]:
    """A whole command line given as one quoted word is meant for a shell."""
    is_line = len(words) == 1 and re.search(r"[\s;|&]", words[0]) and not Path(words[0]).is_file()
    return ["sh", "-c", *words] if is_line else words


def put(session: Session, check: dict[str, Any], workspace: str | None) -> Any:
    query = "mutation($check: CommandInput!, $w: String) { addCheck(check: $check, workspace: $w) { value } }"
    return session.client.ask(query, check=check, w=workspace)


def show(session: Session, setting: Any) -> None:
    checks = setting["value"]
    rows = [(check["name"], _runs(check)) for check in checks]
    none = "There are no checks, so merges are labelled unverified."
    session.show(checks, terminal.table(("CHECK", "RUNS"), rows) if rows else none)


def _runs(check: Any) -> str:
    if check.get("team"):
        return f"a Critic: the team {check['team']}"
    if check["kind"] == "critic":
        return f"a Critic on {', '.join(filter(None, (check['harness'], check.get('model'))))}"
    return shlex.join(check["command"])
