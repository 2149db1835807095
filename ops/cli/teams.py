"""harmonic team"""

import json
import re
import sys
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

from cyclopts import App, Parameter

from domain.errors import InvalidError, UnavailableError, unknown
from domain.text import one_line
from ops.cli import team_view, terminal
from ops.cli.session import Session, pairs
from ops.cli.team_view import PLAN, RUN
from processes.teams.recipes import recipes

app = App(name="team", help="Declared groups of agents, with plans, receipts and memory.")

RunId = Annotated[int, Parameter(name="RUN", help="The run's number.")]
Note = Annotated[str, Parameter(help="It steers the agents that follow.")]
Gate = Annotated[str | None, Parameter(help="Needed only when several wait.")]
_MAX_BYTES = 2 << 20


@app.command
def plan(file: Path, /, *, session: Session = Session()) -> int:
    """Judge a team file: every fault at once, or how it would run."""
    return _show_plan(session, file, _send(session, "planTeam", file))


@app.command
def deploy(file: Path, /, *, session: Session = Session()) -> int:
    """Plan a team file and, if that is clean, deploy it."""
    planned = _send(session, "planTeam", file)
    if not planned["ok"]:
        return _show_plan(session, file, planned)
    deployed = _send(session, "deployTeam", file)
    session.show(
        deployed, terminal.lines([team_view.picture(deployed), "", f"Deployed. Run it with: {deployed['runLine']}"])
    )
    return 0


@app.command
def run(
    name: str,
    /,
    *,
    given: Annotated[list[str] | None, Parameter(name=["--input", "-i"], help="KEY=VALUE.")] = None,
    detach: Annotated[bool, Parameter(help="Do not wait for it.")] = False,
    session: Session = Session(),
) -> int:
    """Run a team, and wait until it ends or waits at a gate."""
    query = f"mutation($name: String!, $input: JSON) {{ runTeam(name: $name, input: $input) {{ {RUN} }} }}"
    started = session.client.ask(query, name=name, input=pairs("--input", given))
    return _show_run(session, started) if detach else _wait(session, started["id"])


@app.command
def show(run_id: RunId, /, *, session: Session = Session()) -> None:
    """Show a run: what it was asked, what it made, and its receipts."""
    _show_run(session, session.client.ask(f"query($id: Int!) {{ teamRun(id: $id) {{ {RUN} }} }}", id=run_id))


@app.command
def approve(run_id: RunId, /, *, note: Note = "", gate: Gate = None, session: Session = Session()) -> int:
    """Let a run past its gate, and wait for it."""
    return _answer(session, run_id, True, note, gate)


@app.command
def reject(run_id: RunId, /, *, note: Note = "", gate: Gate = None, session: Session = Session()) -> None:
    """Stop a run at its gate."""
    _answer(session, run_id, False, note, gate)


@app.command
def cancel(run_id: RunId, /, *, session: Session = Session()) -> None:
    """Stop a run."""
    _show_run(session, session.client.ask(f"mutation($id: Int!) {{ cancelTeamRun(id: $id) {{ {RUN} }} }}", id=run_id))


@app.command(name="list")
def list_(*, session: Session = Session()) -> None:
    """Show the deployed teams."""
    teams = session.client.ask("{ teams { name description deployment nextRunAt } }")
    rows = [(team["name"], team["deployment"], team["nextRunAt"], one_line(team["description"], 80)) for team in teams]
    none = "No team is deployed. Start from one with `harmonic team recipe briefing > briefing.toml`."
    session.show(teams, terminal.table(("TEAM", "DEPLOYMENT", "NEXT RUN", "DESCRIPTION"), rows) if rows else none)


@app.command
def runs(name: str | None = None, /, *, limit: int = 20, session: Session = Session()) -> None:
    """Show the latest runs, of one team or of all."""
    query = """query($t: String, $n: Int!) {
        teamRuns(team: $t, first: $n) { nodes { id team status provenance startedAt } }
    }"""
    found = session.client.ask(query, t=name, n=limit)["nodes"]
    header = ("RUN", "TEAM", "STATUS", "STARTED BY", "AT")
    session.show(
        found, terminal.table(header, [list(one.values()) for one in found]) if found else "There are no runs."
    )


@app.command
def hooks(
    name: str,
    /,
    *,
    rotate: Annotated[bool, Parameter(help="Replace them first.")] = False,
    session: Session = Session(),
) -> None:
    """Print a team's hook URLs. Each is a credential."""
    query = "mutation($name: String!, $rotate: Boolean!) { revealHooks(name: $name, rotate: $rotate) { name url } }"
    found = session.client.ask(query, name=name, rotate=rotate)
    session.show(
        found, terminal.table(None, [(hook["name"], hook["url"]) for hook in found]) if found else "It has no hooks."
    )


@app.command
def memory(name: str, /, *, session: Session = Session()) -> None:
    """Show what a team knows. With --json, also its latest folds."""
    query = """query($name: String!) {
        team(name: $name) { description memory folds { nodes { run at field fold value hash } } }
    }"""
    team = session.client.ask(query, name=name)
    session.show(
        {"memory": team["memory"], "folds": team["folds"]["nodes"]},
        "\n\n".join([team["description"], team_view.fields(team["memory"]) or "It knows nothing yet."]).strip(),
    )


@app.command
def retire(name: str, /, *, session: Session = Session()) -> None:
    """Start no more runs of a team. Its memory stays."""
    session.client.ask("mutation($name: String!) { retireTeam(name: $name) }", name=name)
    session.show({"retired": name}, f"Retired {name}.")


@app.command
def lanes(*, session: Session = Session()) -> None:
    """Show the model providers and their seats."""
    found = session.client.ask("{ lanes { name seats models usable } }")
    rows = [
        (one["name"], one["seats"], "yes" if one["usable"] else "no key", ", ".join(one["models"]) or "any")
        for one in found
    ]
    session.show(found, terminal.table(("LANE", "SEATS", "USABLE", "MODELS"), rows))


@app.command
def recipe(name: str | None = None, /, *, session: Session = Session()) -> None:
    """Print a team file to start from, or list those there are."""
    known = recipes()
    if name is None:
        session.show(list(known), "\n".join(known))
    elif name in known:
        session.show({"name": name, "source": known[name]}, known[name].rstrip())
    else:
        raise unknown("recipe", name, known, f"Choose one of {', '.join(known)}.")


@app.command
def schema(*, session: Session = Session()) -> None:
    """Print the JSON Schema of a team file."""
    from domain.teams.definition import json_schema

    session.show(found := json_schema(), json.dumps(found, indent=2))


def _send(session: Session, mutation: str, file: Path) -> Any:
    source = _text(file)
    query = f"mutation($source: String!, $files: JSON) {{ {mutation}(source: $source, files: $files) {{ {PLAN} }} }}"
    return session.client.ask(query, source=source, files=_beside(file, source))


def _text(file: Path) -> str:
    if file.stat().st_size > _MAX_BYTES:
        raise InvalidError(f"{file} has more than {_MAX_BYTES >> 20} MB. Reach a large file through a grant or a repo.")
    try:
        return file.read_text("utf-8-sig")
    except UnicodeDecodeError:
        raise InvalidError(f"{file} is not UTF-8 text. Save it as UTF-8.") from None


def _beside(file: Path, source: str) -> dict[str, str]:
    """The files next to a team file that its commands name, such as `check.py`."""
    import tomllib

    try:
        document = tomllib.loads(source)
        tables = [*document.get("agents", {}).values(), document.get("environment", {}).get("setup", {})]
        words = {
            word for table in tables for word in table.get("work", ()) if re.fullmatch(r"(\./)?\w[\w./-]{0,200}", word)
        }
    except (tomllib.TOMLDecodeError, AttributeError, TypeError, RecursionError):
        return {}  # The judge says what is wrong with it.
    paths = {word.removeprefix("./"): file.parent / word for word in words if ".." not in word}
    return {name: _text(path) for name, path in paths.items() if path.is_file()}


def _show_plan(session: Session, file: Path, planned: Any) -> int:
    if planned["ok"] or session.json:
        session.show(planned, lambda: team_view.picture(planned))
    else:
        for fault in planned["faults"]:
            where = f"{file}:{fault['line']}" if fault["line"] else file
            print(terminal.safe(f"{where}: {fault['place']}: {fault['problem']} {fault['fix']}"), file=sys.stderr)
    return 0 if planned["ok"] else 1


def _answer(session: Session, run_id: int, approved: bool, note: str, gate: str | None) -> int:
    query = """mutation($run: Int!, $approve: Boolean!, $note: String!, $agent: String) {
        answerGate(run: $run, approve: $approve, note: $note, agent: $agent) { id }
    }"""
    session.client.ask(query, run=run_id, approve=approved, note=note, agent=gate)
    return _wait(session, run_id)


def _wait(session: Session, run_id: int) -> int:
    client = session.client
    while True:
        with suppress(UnavailableError):
            return _show_run(session, client.ask(f"{{ teamRun(id: {run_id}, wait: true) {{ {RUN} }} }}"))
        client = session.reconnect()


def _show_run(session: Session, found: Any) -> int:
    session.show(found, lambda: team_view.run(found))
    return 1 if found["status"] in ("failed", "rejected", "cancelled") else 0
