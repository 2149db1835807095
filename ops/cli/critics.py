"""harmonic critic"""

from typing import Annotated

from cyclopts import App, Parameter

from ops.cli import checks
from ops.cli.session import InWorkspace, Session, UsageError
from ops.cli.task_options import read_prompt

app = App(name="critic", help="Agents that review the work before a merge. They stand in the list of checks.")


@app.command
def add(
    name: str,
    /,
    *,
    harness: Annotated[str | None, Parameter(help="The agent that reviews.")] = None,
    team: Annotated[str | None, Parameter(help="A deployed team that reviews instead.")] = None,
    model: Annotated[str | None, Parameter(help="One of that Harness's Models.")] = None,
    prompt: Annotated[str, Parameter(help="What to look for. `-` reads it from standard input.")] = "",
    timeout: Annotated[float, Parameter(help="Seconds.")] = 1200,
    workspace: InWorkspace = None,
    session: Session = Session(),
) -> None:
    """Add a Critic after the other checks, or replace the check of that name."""
    if bool(harness) == bool(team):
        raise UsageError("Give either --harness or --team.")
    critic = {
        "team": team,
        "name": name,
        "harness": harness,
        "model": model,
        "prompt": read_prompt(prompt),
        "timeoutSeconds": timeout,
    }
    query = "mutation($critic: CriticInput!, $w: String) { addCritic(critic: $critic, workspace: $w) { value } }"
    checks.show(session, session.client.ask(query, critic=critic, w=workspace))


app.command(checks.list_, name="list")
app.command(checks.remove)
