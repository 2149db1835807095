"""Each Task's story, a row a step."""

from dataclasses import dataclass
from datetime import datetime

from domain.tasks.narration import narrate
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


async def _fold(db: Database, page: Page) -> None:
    records = [
        {
            "task": task.id,
            "position": entry.position,
            "at": entry.at,
            "actor": entry.actor,
            "type": entry.event.topic(),
            "attempt": len(task.attempts) or None,
            "state": task.state,
            "tag": row.tag,
            "text": one_line(row.text, 1000),
            "tone": row.tone,
            "file": row.file,
        }
        for entry, _, task in page.changes
        if (row := narrate(entry.event, task))
    ]
    await insert(db, "timeline", records)


async def of(db: Database, task_id: int, first: int, after: str | None, until: int | None = None) -> Slice[TimelineRow]:
    query = "SELECT * FROM timeline WHERE task = %s AND position > %s AND position <= %s ORDER BY position LIMIT %s"
    found = await rows(
        db, query, [task_id, cursor(after) or 0, 2**63 - 1 if until is None else until, page_size(first) + 1]
    )
    return Slice.of(((row[0], TimelineRow(*row[:-1])) for row in found), first)


PROJECTION = Projection("timeline", version=1, schema=_SCHEMA, fold=_fold)
