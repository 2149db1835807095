"""harmonic replay, and harmonic why"""

import sys
from itertools import islice
from typing import Annotated, Any

from cyclopts import Parameter

from domain.errors import NotFoundError
from ops.cli import terminal
from ops.cli.events import FIELDS, Filters, Since, Until, lead_in, moment, position_at, raw, search
from ops.cli.session import Session, UsageError

Everything = Annotated[bool, Parameter(name="--all", help="Show bookkeeping events too.")]

_TOLD = f"{FIELDS} row {{ text tone state }}"
_CARD = "id workspace title state waitingOn"
_SHOWN = 10


def replay(
    task_id: Annotated[int | None, Parameter(name="id", help="A Task. Else the whole fleet.")] = None,
    /,
    *,
    since: Since = None,
    until: Until = None,
    at: Annotated[str | None, Parameter(help="Only show how things stood at this position or time.")] = None,
    step: Annotated[bool, Parameter(help="Show how things stood after each event, and wait for Enter.")] = False,
    everything: Everything = False,
    session: Session = Session(),
) -> None:
    """Step through a Task, or a stretch of time. With --json, one object a line."""
    if at is not None:
        if since or until or step:
            raise UsageError("--at shows one moment, so it cannot go with --since, --until or --step.")
        position = int(at) if at.isdecimal() else position_at(session, moment("--at", at))
        view = _view(session, task_id, position)
        session.show(view, lambda: _drawn(view))
        return
    if task_id is not None:
        _causes(session, task_id, 1)  # Refuses a number that was never a Task's.
    position = 0
    for event in search(session, Filters(task=task_id, since=since, until=until), _TOLD):
        position = event["position"]
        if not (everything or _tells(event)):
            continue
        if not (step or (session.json and task_id)):
            session.show(event, _line(event))
            continue
        view = _view(session, task_id, position)
        session.show(event | view, terminal.lines([_line(event), _drawn(view)]))
        if step and not _goes_on():
            return
    if not (step or session.json):
        session.show(None, _drawn(_view(session, task_id, position)) if position else "Nothing happened in that time.")


def why(
    task_id: Annotated[int, Parameter(name="id")],
    /,
    *,
    limit: Annotated[int, Parameter(help="Follow at most this many causes.")] = 200,
    everything: Everything = False,
    session: Session = Session(),
) -> None:
    """Follow the causes behind a Task's present state, back to the request that began it all."""
    if limit < 1:
        raise UsageError("--limit takes a number from 1 up.")
    causes = _causes(session, task_id, limit)
    task = session.client.ask(f"query($id: Int!) {{ task(id: $id) {{ {_CARD} }} }}", id=task_id)
    lines = [_card(task) if task else f"#{task_id} was deleted.", "", "Each of these followed from the one below it:"]
    for index, event in enumerate(causes):
        crosses = any(other["taskId"] != event["taskId"] for other in causes[max(index - 1, 0) : index + 2])
        if everything or crosses or _tells(event) or index in (0, len(causes) - 1):
            lines.append(_line(event))
    if causes and causes[-1]["cause"]:
        lines.append("The chain goes further back. Raise --limit to see it.")
    session.show({"task": task, "causes": causes}, terminal.lines(lines))


def _causes(session: Session, task_id: int, limit: int) -> list[Any]:
    query = f"""query($id: Int!, $first: Int!, $after: String) {{ why(taskId: $id, first: $first, after: $after) {{
        nodes {{ {_TOLD} }} pageInfo {{ hasNextPage endCursor }} }} }}"""
    return list(islice(session.client.nodes(query, id=task_id, first=min(limit, 1000)), limit))


def _tells(event: Any) -> bool:
    return bool(event["row"]) or not (event["taskId"] or event["type"].startswith("request."))


def _line(event: Any) -> terminal.Styled:
    row = event["row"] or {"text": raw(event), "tone": "plain"}
    return terminal.Styled(f"{terminal.paint(lead_in(event), 'quiet')} {terminal.paint(row['text'], row['tone'])}")


def _goes_on() -> bool:
    print("Enter for the next step, q to stop: ", end="", file=sys.stderr, flush=True)
    return (answer := sys.stdin.readline()) != "" and answer.strip().lower() != "q"


def _view(session: Session, task_id: int | None, position: int) -> dict[str, Any]:
    if position >= 2**63:
        raise NotFoundError(f"The log has no position {position}. `harmonic status` shows where it ends.")
    if task_id is not None:
        query = f"query($id: Int!, $at: Position) {{ task(id: $id, asOf: $at) {{ {_CARD} }} }}"
        return {"position": position, "task": session.client.ask(query, id=task_id, at=position)}
    query = f"""query($at: Position) {{ fleetBoard(asOf: $at) {{
        columns {{ state count tasks(first: {_SHOWN}) {{ nodes {{ {_CARD} }} }} }} }} }}"""
    return {"position": position, "board": session.client.ask(query, at=position)}


def _drawn(view: dict[str, Any]) -> terminal.Styled:
    lines: list[str] = [terminal.paint(f"At position {view['position']}:", "strong")]
    if "task" in view:
        return terminal.lines([*lines, _card(view["task"]) if view["task"] else "There was no such Task."])
    for column in (column for column in view["board"]["columns"] if column["count"]):
        tone, cards = terminal.STATE_TONES.get(column["state"], "plain"), column["tasks"]["nodes"]
        lines.append(terminal.paint(f"  {column['state'].lower()} ({column['count']:,})", tone))
        lines += [f"    #{card['id']} {card['title']} ({card['workspace']})" for card in cards]
        lines += [f"    and {column['count'] - len(cards):,} more"] * (column["count"] > len(cards))
    return terminal.lines(lines if len(lines) > 1 else [*lines, "The board was empty."])


def _card(task: Any) -> str:
    return f"#{task['id']} {task['title']}: {task['state'].lower()}. {task['waitingOn'] or ''}".rstrip()
