"""harmonic export, and harmonic exports"""

import shutil
import tempfile
from pathlib import Path
from typing import Annotated, Any, Literal

from cyclopts import App, Parameter

from domain.errors import HarmonicError, NotFoundError, RefusedError, UnavailableError
from domain.exports.sizes import size_text
from domain.text import counted
from ops.cli import terminal
from ops.cli.jobs import local
from ops.cli.session import InWorkspace, Session

app = App(name="exports", help="Exports and their Destinations.")

_STEP = "{ destination status at location error retry retryAt }"
_FIELDS = f"id taskId disposition status name builtAt size sha256 redactions partial build {_STEP} deliveries {_STEP}"
_PAGED = "pageInfo { hasNextPage endCursor }"


def export(
    task: int,
    /,
    *,
    out: Annotated[Path, Parameter(name=["--out", "-o"], help="A new file, or a directory to put it in.")] = Path(),
    force: Annotated[bool, Parameter(help="Replace the file if there is one.")] = False,
    session: Session = Session(),
) -> None:
    """Write a finished Task's record to a file, with secrets redacted. No Destination is needed."""
    out = out.expanduser()
    folder = out if out.is_dir() else out.parent
    if not folder.is_dir():
        raise NotFoundError(f"There is no directory {folder}. Make it, or choose another --out.")
    if out != folder and out.exists() and not (force and out.is_file()):
        raise RefusedError(f"{out} exists. Choose another --out, or replace a file with --force.")
    with tempfile.TemporaryDirectory(dir=folder, prefix=".harmonic-") as scratch:
        draft = Path(scratch, "export")
        draft.touch(0o600)
        with draft.open("wb") as file, session.client.open(f"/tasks/{task}/export") as response:
            shutil.copyfileobj(response, file, 1 << 20)
            size, headers = file.tell(), response.headers
        if size != int(headers["Content-Length"]):
            raise UnavailableError("The download was cut short. Check `harmonic status`, and try again.")
        path = draft.replace(folder / Path(headers.get_filename("")).name if out == folder else out)
    redactions, partial = int(headers["Harmonic-Redactions"]), headers["Harmonic-Partial"] == "true"
    made = {"file": str(path), "size": size, "redactions": redactions, "partial": partial}
    session.show(made, f"Wrote {path} ({_summary(made)}).")


@app.command(name="list")
def list_(task: int, /, *, session: Session = Session()) -> None:
    """Show a Task's Exports, newest first, and where each went."""
    field = f"exports(taskId: $task, after: $after) {{ nodes {{ {_FIELDS} }} {_PAGED} }}"
    found = list(session.client.nodes(f"query($task: Int!, $after: String) {{ {field} }}", task=task))
    session.show(found, "\n".join(map(_described, found)) or f"Task {task} has no Exports.")


@app.command
def again(task: int, /, *, session: Session = Session()) -> int:
    """Build a new Export, and send it to every Destination that is on."""
    query = f"mutation($task: Int!) {{ exportAgain(taskId: $task, wait: true) {{ {_FIELDS} }} }}"
    made = session.client.ask(query, task=task)
    session.show(made, _described(made))
    return 0 if made["status"] == "DELIVERED" else 1


@app.command
def test(
    destination: Literal["directory", "s3"], /, *, workspace: InWorkspace = None, session: Session = Session()
) -> None:
    """Write a probe to a Destination, and remove it. Without --workspace, to the global one."""
    field = "testDestination(destination: $d, workspace: $w) { ok message }"
    query = f"mutation($d: DestinationKind!, $w: String) {{ {field} }}"
    result = session.client.ask(query, d=destination.upper(), w=workspace)
    if not result["ok"]:
        raise HarmonicError(result["message"])
    session.show(result, result["message"])


@app.command
def archives(*, workspace: InWorkspace = None, session: Session = Session()) -> None:
    """Show how much each Task's Archive holds. Without --workspace, in every Workspace."""
    nodes = "nodes { taskId workspace files size endedAt prunedAt }"
    field = f"archives(workspace: $w, first: 1000, after: $after) {{ {nodes} {_PAGED} }}"
    query = f"query($w: String, $after: String) {{ {field} }}"
    found = list(session.client.nodes(query, w=workspace))
    rows = [
        (a["taskId"], a["workspace"], a["files"], size_text(a["size"]), local(a["endedAt"]), local(a["prunedAt"]))
        for a in found
    ]
    session.show(found, terminal.table(("TASK", "WORKSPACE", "FILES", "SIZE", "ENDED", "PRUNED"), rows))


@app.command
def patterns(*, workspace: InWorkspace = None, session: Session = Session()) -> None:
    """Show what is redacted. Add to it with the setting export.redaction.patterns."""
    query = "query($w: String) { redactionPatterns(workspace: $w) { id regex baseline } }"
    found = session.client.ask(query, w=workspace)
    rows = [(pattern["id"], "(always on)" if pattern["baseline"] else pattern["regex"]) for pattern in found]
    session.show(found, terminal.table(("ID", "EXPRESSION"), rows))


def _summary(made: dict[str, Any]) -> str:
    partial = ", partial" if made["partial"] else ""
    return f"{size_text(made['size'])}, {counted(made['redactions'], 'secret')} redacted{partial}"


def _described(made: dict[str, Any]) -> str:
    if not made["name"]:
        return f"Not built. {_step(made['build'])}"
    steps = (f"  {step['destination'].lower()}: {_step(step)}" for step in made["deliveries"])
    return "\n".join([f"{made['name']} ({_summary(made)})", *steps])


def _step(step: dict[str, Any]) -> str:
    if step["error"]:
        then = f"Retry {step['retry']} is at {local(step['retryAt'])}" if step["retry"] else "Retries exhausted"
        return f"Failed: {step['error']} {then}."
    return f"Delivered to {step['location']} at {local(step['at'])}" if step["location"] else "Exporting…"
