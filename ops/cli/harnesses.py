"""harmonic harness"""

import shlex
from pathlib import Path
from typing import Annotated, Any

from cyclopts import App, Parameter

from ops.cli import terminal
from ops.cli.session import Session, pairs

app = App(name="harness", help="The agents that Harmonic can run.")

_FIELDS = "name command installed builtIn install"


@app.command
def add(
    name: str,
    command: list[str],
    /,
    *,
    env: Annotated[list[str] | None, Parameter(help="NAME=VALUE. It is recorded in the log, so no secrets.")] = None,
    pass_env: Annotated[list[str] | None, Parameter(help="A variable of the service's that the agent gets.")] = None,
    session: Session = Session(),
) -> None:
    """Add any ACP agent, or replace the Harness of that name: `harmonic harness add mine -- my-agent --acp`."""
    mutation = "mutation($name: String!, $command: [String!]!, $profile: JSON)"
    added = session.client.ask(
        f"{mutation} {{ addHarness(name: $name, command: $command, profile: $profile) {{ {_FIELDS} }} }}",
        name=name,
        command=[_anchored(word) for word in command],
        profile={"env": pairs("--env", env), "passEnv": pass_env or []},
    )
    missing = "" if added["installed"] else f" The service cannot find {command[0]} yet."
    session.show(added, f"Added the Harness {name}.{missing}")


@app.command(name="list")
def list_(*, session: Session = Session()) -> None:
    """Show the Harnesses, and which are installed."""
    _show(session, session.client.ask(f"{{ harnesses {{ {_FIELDS} }} }}"))


@app.command
def remove(name: str, /, *, session: Session = Session()) -> None:
    """Remove a Harness that you added, or undo your changes to a built-in one."""
    _show(session, session.client.ask(f"mutation($n: String!) {{ removeHarness(name: $n) {{ {_FIELDS} }} }}", n=name))


def _anchored(word: str) -> str:
    """The agent starts in a worktree, where `./agent.py` would be some other file, or none."""
    return str(Path(word).absolute()) if word.startswith(("./", "../")) and Path(word).exists() else word


def _show(session: Session, harnesses: list[Any]) -> None:
    rows = [
        (h["name"], shlex.join(h["command"]), "yes" if h["installed"] else f"no: {h['install'] or 'not found'}")
        for h in harnesses
    ]
    session.show(harnesses, terminal.table(("HARNESS", "COMMAND", "INSTALLED"), rows))
