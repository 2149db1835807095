"""Each Task's story, a row a step."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from domain.log import Entry
from domain.tasks.narration import Row, narrate
from domain.text import one_line
from projections.projection import Database, Page, Projection, Slice, cursor, insert, page_size, rows

_SCHEMA = """
CREATE TABLE timeline (
    position bigint,
    at timestamptz NOT NULL,
    actor text NOT NULL,
    type text NOT NULL,
    attempt int,
    state text NOT NULL,
    tag text NOT NULL,
    text text NOT NULL,
    tone text NOT NULL,
    file text,
    task int,
    PRIMARY KEY (task, position)
);
"""


@dataclass(frozen=True)
class TimelineRow:
    position: int
    at: datetime
    actor: str
    type: str
    attempt: int | None
    state: str
    tag: str
    text: str
    tone: str
    file: str | None


def _record(task_id: int, entry: Entry, row: Row, attempt: int | None, state: str) -> dict[str, Any]:
    return {
        "task": task_id,
        "position": entry.position,
        "at": entry.at,
        "actor": entry.actor,
        "type": entry.event.topic(),
        "attempt": attempt,
        "state": state,
        "tag": row.tag,
        "text": one_line(row.text, 1000),
        "tone": row.tone,
        "file": row.file,
    }


async def _fold(db: Database, page: Page) -> None:
    records = [
        _record(task.id, entry, row, len(task.attempts) or None, task.state)
        for entry, _, task in page.changes
        if (row := narrate(entry.event, task))
    ]
    await insert(db, "timeline", records)


async def add(db: Database, told: Sequence[tuple[int, Entry, Row]]) -> None:
    """For another read model's fold: rows for events that are about a Task without being its own."""
    if not told:
        return
    query = """SELECT n, attempt, state FROM unnest(%b::int[], %b::bigint[]) WITH ORDINALITY told (id, at, n), LATERAL (
        SELECT attempt, state FROM timeline WHERE task = id AND position < told.at
        ORDER BY position DESC LIMIT 1) last"""
    found = await rows(db, query, [[task_id for task_id, _, _ in told], [entry.position for _, entry, _ in told]])
    records = []
    for n, attempt, state in found:
        task_id, entry, row = told[n - 1]
        records.append(_record(task_id, entry, row, attempt, state))
    await insert(db, "timeline", records)


async def at(db: Database, places: Sequence[tuple[int, int]]) -> dict[int, TimelineRow]:
    """By position, the rows at these pairs of a Task and a position."""
    query = (
        "SELECT timeline.* FROM unnest(%b::int[], %b::bigint[]) p (task, position) JOIN timeline USING (task, position)"
    )
    found = await rows(db, query, [[task_id for task_id, _ in places], [position for _, position in places]])
    return {row[0]: TimelineRow(*row[:-1]) for row in found}


async def of(db: Database, task_id: int, first: int, after: str | None, until: int | None = None) -> Slice[TimelineRow]:
    query = "SELECT * FROM timeline WHERE task = %s AND position > %s AND position <= %s ORDER BY position LIMIT %s"
    found = await rows(
        db, query, [task_id, cursor(after) or 0, 2**63 - 1 if until is None else until, page_size(first) + 1]
    )
    return Slice.of(((row[0], TimelineRow(*row[:-1])) for row in found), first)


PROJECTION = Projection("timeline", version=1, schema=_SCHEMA, fold=_fold)
