"""harmonic harness"""

import shlex
import shutil
import sys
from dataclasses import dataclass, fields
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Any, Literal

from cyclopts import App, Parameter

from domain.errors import NotFoundError, unknown
from ops.cli import terminal
from ops.cli.session import Session, UsageError, pairs

app = App(name="harness", help="The agents that Harmonic can run.")

_FIELDS = "name command installed builtIn install profile"
_MAPS = ("env", "unattended", "attended")
Words = list[str] | None


@Parameter(name="*", group="Profile")
@dataclass(frozen=True, kw_only=True)
class Profile:
    env: Annotated[Words, Parameter(help="NAME=VALUE. It is recorded in the log, so no secrets.")] = None
    pass_env: Annotated[Words, Parameter(help="A variable of the service's that the agent gets; * is a wildcard.")] = (
        None
    )
    install: Annotated[str | None, Parameter(help="The command that installs it.")] = None
    models: Annotated[Words, Parameter(name=["--model", "--models"], help="A Model it takes. With none, any.")] = None
    default_model: Annotated[str | None, Parameter(help="The Model of a Task that names none.")] = None
    warm_seconds: Annotated[float | None, Parameter(help="How long an idle Session is worth going on with.")] = None
    unattended: Annotated[Words, Parameter(help="OPTION=VALUE that lets it work without asking.")] = None
    attended: Annotated[Words, Parameter(help="OPTION=VALUE that makes it ask for permission.")] = None
    usage_covers: Annotated[
        Literal["turn", "process", "last-call"] | None, Parameter(help="What the token counts of a reply cover.")
    ] = None
    input_includes_cached: Annotated[
        bool | None, Parameter(negative="--input-excludes-cached", help="Else the total shows which.")
    ] = None
    logs: Annotated[Words, Parameter(name=["--log", "--logs"], help="Its own log's path, with {session}.")] = None
    log_format: Annotated[str | None, Parameter(help="The built-in Harness whose log it is like, or `other`.")] = None
    sign_in: Annotated[str | None, Parameter(help="The command that signs in.")] = None
    sign_in_env: Annotated[Words, Parameter(help="A variable that shows it is signed in.")] = None
    sign_in_files: Annotated[Words, Parameter(help="A file that shows it is signed in.")] = None
    sign_in_method: Annotated[str | None, Parameter(help="The ACP method that signs in with that variable.")] = None
    needs_sign_in: Annotated[
        bool | None, Parameter(negative="--needs-no-sign-in", help="It counts as installed only once it is signed in.")
    ] = None

    def over(self, profile: dict[str, Any]) -> dict[str, Any]:
        """Lists and maps are added to; anything else is replaced."""
        merged = dict(profile)
        for name, value in vars(self).items():
            key = _camel(name)
            if name in _MAPS and value:
                merged[key] = profile.get(key, {}) | pairs(f"--{name}", value)
            elif isinstance(value, list):
                merged[key] = list(dict.fromkeys([*profile.get(key, ()), *value]))
            elif value is not None:
                merged[key] = value
        return merged


_NO_CHANGES = Profile()


@app.command
def add(name: str, command: list[str], /, *, profile: Profile = _NO_CHANGES, session: Session = Session()) -> None:
    """Add any ACP agent, or replace the Harness of that name: `harmonic harness add mine -- my-agent --acp`."""
    _put(session, name, command, profile.over({}), "Added")


@app.command
def edit(
    name: str,
    command: Words = None,
    /,
    *,
    unset: Annotated[Words, Parameter(help="A field to clear first, such as `models`.")] = None,
    profile: Profile = _NO_CHANGES,
    session: Session = Session(),
) -> None:
    """Change some of a Harness, and keep the rest. Lists are added to. A new command goes after `--`."""
    known, cleared = [_camel(field.name) for field in fields(Profile)], [_camel(field) for field in unset or ()]
    if wrong := [field for field in cleared if field not in known]:
        raise unknown("field", wrong[0], known, f"Choose from {', '.join(known)}.")
    if not (command or cleared or profile != _NO_CHANGES):
        raise UsageError("Say what to change, such as --model NAME.")
    harness = _named(session, name)
    kept = {key: value for key, value in harness["profile"].items() if key not in cleared}
    _put(session, name, command or harness["command"], profile.over(kept), "Changed")


@app.command
def show(name: str, /, *, session: Session = Session()) -> None:
    """Show a Harness's whole profile."""
    import msgspec

    from domain.setup.harness import Harness

    harness = _named(session, name)
    profile = msgspec.structs.asdict(msgspec.convert(harness["profile"], Harness))
    rows = [(field.replace("_", "-"), _plain(value)) for field, value in profile.items()]
    session.show(harness, terminal.table(None, [("installed", _plain(harness["installed"])), *rows]))


@app.command(name="list")
def list_(*, session: Session = Session()) -> None:
    """Show the Harnesses, and which are installed."""
    _show(session, _all(session))


@app.command
def remove(name: str, /, *, session: Session = Session()) -> None:
    """Remove a Harness that you added, or undo your changes to a built-in one."""
    _show(session, session.client.ask(f"mutation($n: String!) {{ removeHarness(name: $n) {{ {_FIELDS} }} }}", n=name))


@app.command
def resume(name: str, /, *, session: Session = Session()) -> None:
    """Use a Harness again before its quota is due to reset."""
    resumed = session.client.ask("mutation($name: String!) { resumeHarness(name: $name) }", name=name)
    session.show(resumed, f"Tasks start on {name} again.")


@app.command
def log(task: int, name: str | None = None, /, *, session: Session = Session()) -> None:
    """List the logs that a Task's agents kept for themselves, or print the one that is named."""
    query = "query($task: Int!) { harnessLogs(task: $task) { name url archivedAs fromArchive note } }"
    logs = {found["name"]: found for found in session.client.ask(query, task=task)}
    if name is None:
        listed = terminal.table(None, [(found["name"], found["note"]) for found in logs.values()])
        session.show(list(logs.values()), listed or f"Task {task} has no harness log.")
        return
    if name not in logs:
        raise NotFoundError(f"Task {task} has no harness log {name!r}. `harmonic harness log {task}` lists them.")
    if note := logs[name]["note"]:
        print(f"({note})", file=sys.stderr)
    with session.client.open(logs[name]["url"]) as response:
        if sys.stdout.isatty():
            sys.stdout.writelines(terminal.safe(line.decode(errors="replace")) for line in response)
        else:
            shutil.copyfileobj(response, sys.stdout.buffer)


def _put(session: Session, name: str, command: list[str], profile: dict[str, Any], done: str) -> None:
    mutation = "mutation($name: String!, $command: [String!]!, $profile: JSON)"
    harness = session.client.ask(
        f"{mutation} {{ addHarness(name: $name, command: $command, profile: $profile) {{ {_FIELDS} }} }}",
        name=name,
        command=[_anchored(word) for word in command],
        profile=profile,
    )
    missing = "" if harness["installed"] else f" The service cannot find {command[0]} yet."
    session.show(harness, f"{done} the Harness {name}.{missing}")


def _all(session: Session) -> Any:
    return session.client.ask(f"{{ harnesses {{ {_FIELDS} }} }}")


def _named(session: Session, name: str) -> Any:
    harnesses = {harness["name"]: harness for harness in _all(session)}
    if name not in harnesses:
        raise unknown("Harness", name, harnesses, "See `harmonic harness list`.")
    return harnesses[name]


def _anchored(word: str) -> str:
    """The agent starts in a worktree, where `./agent.py` would be some other file, or none."""
    return str(Path(word).absolute()) if word.startswith(("./", "../")) and Path(word).exists() else word


def _camel(name: str) -> str:
    first, *rest = name.replace("-", "_").split("_")
    return first + "".join(map(str.title, rest))


def _plain(value: object) -> object:
    match value:
        case bool():
            return "yes" if value else "no"
        case dict():
            return shlex.join(f"{key}={item}" for key, item in value.items())
        case tuple():
            return shlex.join(value)
    return value


def _show(session: Session, harnesses: list[Any]) -> None:
    suspensions = session.client.ask("{ suspensions { subject name until } }")
    until = {one["name"]: datetime.fromisoformat(one["until"]) for one in suspensions if one["subject"] == "harness"}
    paused = {name: moment.isoformat() for name, moment in until.items() if moment > datetime.now(UTC)}
    harnesses = [harness | {"pausedUntil": paused.get(harness["name"])} for harness in harnesses]
    rows = [(harness["name"], shlex.join(harness["command"]), _readiness(harness)) for harness in harnesses]
    session.show(harnesses, terminal.table(("HARNESS", "COMMAND", "INSTALLED"), rows))


def _readiness(harness: Any) -> str:
    if not harness["installed"]:
        return f"no: {harness['install'] or 'not found'}"
    if until := harness["pausedUntil"]:
        return f"yes, but out of quota until {datetime.fromisoformat(until).astimezone():%a %d %b %H:%M}"
    return "yes"
