"""harmonic epic"""

from typing import Annotated, Any

from cyclopts import App, Parameter

from domain.errors import RefusedError
from ops.cli import task_view, terminal
from ops.cli.session import InWorkspace, Session
from ops.cli.task_view import CARD, Id, fetch, plain, report, send

app = App(
    name="epic", help="Tasks that are verified and merged together. `harmonic task` commands take an Epic's id too."
)


@app.command
def add(
    title: str,
    /,
    *,
    description: str = "",
    member: Annotated[list[int] | None, Parameter(help="A Task that has not begun. Repeat it for more.")] = None,
    base: Annotated[str | None, Parameter(help="The branch to merge into.")] = None,
    workspace: InWorkspace = None,
    session: Session = Session(),
) -> None:
    """Make an Epic. Write its Members with `harmonic task add --epic ID --draft`, and queue them when all are there."""
    query = f"""mutation($w: String!, $title: String!, $text: String!, $members: [Int!], $base: String) {{
        createEpic(workspace: $w, title: $title, description: $text, members: $members, baseBranch: $base) {{ {CARD} }}
    }}"""
    made = session.client.ask(
        query, w=session.workspace(workspace), title=title, text=description, members=member, base=base
    )
    report(session, made)


@app.command(name="list")
def list_(*, workspace: InWorkspace = None, session: Session = Session()) -> None:
    """Show the Epics of a Workspace or, outside one, of all."""
    query = f"""query($w: String, $after: String) {{
        epics(workspace: $w, after: $after) {{ nodes {{ {CARD} }} pageInfo {{ hasNextPage endCursor }} }}
    }}"""
    epics = list(session.client.nodes(query, w=workspace or (session.here() or {}).get("name")))
    none = "There are no Epics. Make one with `harmonic epic add TITLE`."
    session.show([plain(epic) for epic in epics], lambda: task_view.cards(epics) if epics else none)


@app.command
def show(epic_id: Id, /, *, session: Session = Session()) -> None:
    """Show an Epic and its Members."""
    epic = fetch(session, epic_id)
    if epic["epic"] is None:
        raise RefusedError(f"Task {epic_id} is no Epic. Use `harmonic task show`.")
    asked = (session.client.ask(f"{{ task(id: {id_}) {{ {CARD} }} }}") for id_ in epic["epic"]["members"])
    members: list[Any] = [member for member in asked if member]
    whole = plain(epic) | {"members": [plain(member) for member in members]}
    session.show(whole, lambda: terminal.lines([task_view.details(epic), "", task_view.cards(members)]))


@app.command
def join(epic_id: int, task_id: int, /, *, session: Session = Session()) -> None:
    """Make a Task that has not begun a Member."""
    report(session, send(session, "joinEpic", task_id, epic=("Int", epic_id)))


@app.command
def leave(task_id: Id, /, *, session: Session = Session()) -> None:
    """Take a Task that has not begun out of its Epic."""
    report(session, send(session, "joinEpic", task_id))


@app.command
def refresh(epic_id: Id, /, *, session: Session = Session()) -> None:
    """Merge what is new on the base into the Epic's branch."""
    report(session, send(session, "refreshEpic", epic_id))
