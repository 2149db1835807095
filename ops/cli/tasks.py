"""harmonic task"""

import signal
import sys
from typing import Annotated, Any, Literal
from urllib.parse import quote

from cyclopts import App, Parameter

from domain.errors import HarmonicError
from domain.text import one_line
from ops.cli import steering, task_view, terminal
from ops.cli.follow import ROW, Printer, live_rows, row_line
from ops.cli.session import InWorkspace, Session
from ops.cli.task_options import Prompt, TaskOptions, read_prompt
from ops.cli.task_view import CARD, Id, fetch, plain, report, send

__all__ = ["app", "create", "finish", "send"]

app = App(name="task", help="Write, follow and direct Tasks.")
app.command(steering.app, name="*")

State = Literal[
    "draft", "ready", "working", "paused", "review", "merging", "proposed", "escalated", "done", "cancelled"
]


def create(session: Session, **fields: Any) -> Any:
    return session.client.ask(
        f"mutation($input: CreateTaskInput!) {{ createTask(input: $input) {{ {CARD} }} }}", input=fields
    )


@app.command
def add(
    prompt: Prompt,
    /,
    *,
    workspace: InWorkspace = None,
    draft: Annotated[bool, Parameter(help="Do not queue it yet.")] = False,
    epic: Annotated[int | None, Parameter(help="The Epic that it is a Member of.")] = None,
    options: TaskOptions = TaskOptions(),
    session: Session = Session(),
) -> None:
    """Write a Task."""
    fields = options.as_input() | {"workspace": session.workspace(workspace), "draft": draft, "epic": epic}
    report(session, create(session, prompt=read_prompt(prompt), **fields))


@app.command(name="list")
def list_(*, workspace: InWorkspace = None, state: list[State] | None = None, session: Session = Session()) -> None:
    """Show the Tasks of a Workspace or, outside one, of all."""
    query = f"""query($w: String, $states: [TaskState!], $after: String) {{
        tasks(workspace: $w, states: $states, first: 1000, after: $after) {{
            nodes {{ {CARD} }} pageInfo {{ hasNextPage endCursor }}
        }}
    }}"""
    name = workspace or (session.here() or {}).get("name")
    found = session.client.nodes(query, w=name, states=state and [word.upper() for word in state])
    tasks = [task for task in found if task["epic"] is None]
    none = "There are no such Tasks. Write one with `harmonic task add PROMPT`."
    session.show([plain(task) for task in tasks], lambda: task_view.cards(tasks) if tasks else none)


@app.command
def show(task_id: Id, /, *, session: Session = Session()) -> None:
    """Show a Task, its Attempts, and what it waits for."""
    task = fetch(session, task_id)
    session.show(plain(task), lambda: task_view.details(task))


@app.command
def edit(
    task_id: Id,
    /,
    *,
    prompt: Annotated[str | None, Parameter(help="A new prompt. `-` reads it from standard input.")] = None,
    reset: Annotated[list[str] | None, Parameter(help="A setting to inherit again, such as `model`.")] = None,
    unblock: Annotated[bool, Parameter(help="Remove its blockers.")] = False,
    options: TaskOptions = TaskOptions(),
    session: Session = Session(),
) -> None:
    """Change a Task that is not running."""
    short = {name: f"defaults.{name}" for name in ("harness", "model", "isolation", "priority")}
    keys = [(short | {"base": "defaults.baseBranch", "check": "checks"}).get(name, name) for name in reset or ()]
    fields = options.as_input() | {"prompt": prompt and read_prompt(prompt), "reset": keys}
    if unblock:
        fields["blockers"] = []
    report(session, send(session, "editTask", task_id, input=("EditTaskInput!", fields)))


@app.command
def queue(task_id: Id, /, *, session: Session = Session()) -> None:
    """Make a draft ready."""
    report(session, send(session, "queueTask", task_id))


@app.command
def run(task_id: Id, /, *, session: Session = Session()) -> None:
    """Start a Task with the next free slot, even if automatic running is off."""
    report(session, send(session, "runTask", task_id))


@app.command
def delete(task_id: Id, /, *, session: Session = Session()) -> None:
    """Hide a Task, cancelling it first if need be. Its events and its Archive stay."""
    session.show(plain(send(session, "deleteTask", task_id)), f"Task {task_id} is deleted.")


@app.command
def wait(
    task_id: Id,
    /,
    *,
    timeout: Annotated[float, Parameter(help="Seconds; 0 is for ever.")] = 0,
    session: Session = Session(),
) -> int:
    """Wait until a Task ends or needs a person. Exits with 0 if it is done."""

    def give_up(*_: object) -> None:
        raise HarmonicError(f"After {timeout:g} s, {task_view.summary(fetch(session, task_id, CARD))}")

    fetch(session, task_id, "id")
    signal.signal(signal.SIGALRM, give_up)
    signal.setitimer(signal.ITIMER_REAL, max(timeout, 0))
    return finish(session, task_id, quiet=True)


def finish(session: Session, task_id: int, *, quiet: bool) -> int:
    """Follow a Task until it rests, and say how it stands."""
    printer = Printer(task_id)
    for client, row in live_rows(session, task_id):
        if not quiet:
            printer.row(client, row)
    task = fetch(Session(json=session.json, data_dir=session.data_dir), task_id)
    report(session, task)
    return 0 if task["state"] == "DONE" else 1


@app.command
def log(
    task_id: Id,
    /,
    *,
    follow: Annotated[bool, Parameter(name=["--follow", "-f"], help="Go on until the Task rests.")] = False,
    brief: Annotated[bool, Parameter(help="Leave out what the agent and the checks printed.")] = False,
    session: Session = Session(),
) -> None:
    """Print a Task's timeline. With --json, one object a line if following, and otherwise an array."""
    query = f"""query($id: Int!, $after: String) {{ task(id: $id) {{
        timeline(first: 1000, after: $after) {{ nodes {{ {ROW} }} pageInfo {{ hasNextPage endCursor }} }}
    }} }}"""
    fetch(session, task_id, "id")
    if follow:
        rows = live_rows(session, task_id)
    else:
        rows = ((session.client, row) for row in session.client.nodes(query, "timeline", id=task_id))
    if session.json and not follow:
        session.show([plain(row) for _, row in rows], "")
    printer = Printer(task_id, follow=follow)
    for client, row in rows:
        if session.json or brief:
            session.show(plain(row), row_line(row))
        else:
            printer.row(client, row)


@app.command
def messages(task_id: Id, /, *, session: Session = Session()) -> None:
    """Show what a Task's agent and other agents wrote to each other, a thread at a time."""
    fields = "agentMessages { id thread replyTo sender recipient text sentAt receipt refusal }"
    letters = fetch(session, task_id, fields)["agentMessages"]
    threads = list(dict.fromkeys(letter["thread"] for letter in letters))
    rows = [
        (one["id"], one["replyTo"], f"#{one['sender']}", f"#{one['recipient']}", one["receipt"], one_line(one["text"]))
        for one in sorted(letters, key=lambda letter: threads.index(letter["thread"]))
    ]
    header = ("ID", "ANSWERS", "FROM", "TO", "RECEIPT", "TEXT")
    session.show(letters, terminal.table(header, rows) if rows else "There are no messages.")


@app.command
def diff(task_id: Id, /, *, session: Session = Session()) -> None:
    """Print what a Task changed."""
    with session.client.open(f"/tasks/{task_id}/diff") as response:
        _print(session, "diff", response.read())


@app.command
def file(task_id: Id, name: str, /, *, session: Session = Session()) -> None:
    """Print a file from a Task's Archive. `task show --json` lists them."""
    with session.client.open(f"/tasks/{task_id}/files/{quote(name)}") as response:
        _print(session, "text", response.read())


def _print(session: Session, key: str, content: bytes) -> None:
    """Into a file or a pipe, the bytes go as they are."""
    if session.json or sys.stdout.isatty():
        text = content.decode(errors="replace")
        session.show({key: text}, terminal.safe(text).removesuffix("\n"))
    else:
        sys.stdout.buffer.write(content)
