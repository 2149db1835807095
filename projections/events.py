"""An index of the log: by Task, type, actor, correlation and time, and from each event to its cause."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from fnmatch import fnmatchcase
from typing import Any

from domain.catalog import TOPICS
from domain.errors import InvalidError, unknown
from domain.log import Entry
from domain.tasks.events import TaskEvent
from projections.projection import Database, Page, Projection, insert, rows

_SCHEMA = """
CREATE TABLE event_index (
    position bigint NOT NULL,
    cause bigint,
    at timestamptz NOT NULL,
    task int,
    type text COLLATE "C" NOT NULL,
    actor text COLLATE "C" NOT NULL,
    correlation text COLLATE "C" NOT NULL
);
"""
_INDEXES = """
ALTER TABLE event_index ADD PRIMARY KEY (position);
CREATE INDEX ON event_index (at, position);
CREATE INDEX ON event_index (task, position);
CREATE INDEX ON event_index (type, position);
CREATE INDEX ON event_index (actor, position);
CREATE INDEX ON event_index (correlation);
"""

_LAST_BY = "coalesce((SELECT position FROM event_index WHERE at {} %s ORDER BY at DESC, position DESC LIMIT 1), 0)"


def task_of(entry: Entry) -> int | None:
    """The Task that an event belongs to or, as an Export's does, is about."""
    return int(entry.key) if isinstance(entry.event, TaskEvent) else getattr(entry.event, "task_id", None)


async def _fold(db: Database, page: Page) -> None:
    records = [
        {
            "position": entry.position,
            "cause": entry.cause,
            "at": entry.at,
            "task": task_of(entry),
            "type": entry.event.topic(),
            "actor": entry.actor,
            "correlation": entry.correlation,
        }
        for entry in page.entries
    ]
    await insert(db, "event_index", records)


@dataclass(frozen=True)
class Filter:
    """An event must match every part that is given. A type may hold `*`, and both times are inclusive."""

    task_id: int | None = None
    types: Sequence[str] | None = None
    actor: str | None = None
    correlation: str | None = None
    since: datetime | None = None
    until: datetime | None = None

    def conditions(self) -> dict[str, Any]:
        if "\0" in f"{self.actor}{self.correlation}":
            raise InvalidError("A filter cannot hold a NUL character. Send text.")
        given = {
            "task = %s": self.task_id,
            "type = ANY(%s)": sorted({t for pattern in self.types for t in _topics(pattern)}) if self.types else None,
            "actor = %s": self.actor,
            "correlation = %s": self.correlation,
            f"position > {_LAST_BY.format('<')}": self.since and _zoned(self.since),
            f"position <= {_LAST_BY.format('<=')}": self.until and _zoned(self.until),
        }
        return {condition: value for condition, value in given.items() if value is not None}


def _topics(pattern: str) -> list[str]:
    if found := [topic for topic in TOPICS if fnmatchcase(topic, pattern) or topic.partition(".")[0] == pattern]:
        return found
    raise unknown("type of event", pattern[:80], TOPICS, "Write one like task.done, or a family like merge.*.")


def _zoned(time: datetime) -> datetime:
    if time.utcoffset() is None:
        raise InvalidError(f"{time.isoformat()} has no time zone. Add Z for UTC, or an offset such as +02:00.")
    return time


async def positions(
    db: Database, wanted: Filter, after: int, through: int, limit: int, *, newest_first: bool = False
) -> list[int]:
    used = wanted.conditions() | {"position > %s": after, "position <= %s": through}
    order = "DESC" if newest_first else ""
    query = f"SELECT position FROM event_index WHERE {' AND '.join(used)} ORDER BY position {order} LIMIT {limit}"
    return [position for (position,) in await rows(db, query, list(used.values()), plan_anew=True)]


async def position_at(db: Database, time: datetime) -> int:
    """The head of the log at that time. It is 0 before the first event."""
    return int((await rows(db, f"SELECT {_LAST_BY.format('<=')}", [_zoned(time)]))[0][0])


async def causes(db: Database, start: int, limit: int) -> list[int]:
    """`start`, its cause, the cause of that, and so on."""
    query = """WITH RECURSIVE chain AS (
            SELECT position, cause FROM event_index WHERE position = %s
            UNION ALL SELECT e.position, e.cause FROM chain JOIN event_index e ON e.position = chain.cause
        ) SELECT position FROM chain LIMIT %s"""
    return [position for (position,) in await rows(db, query, [start, limit], plan_anew=True)]


PROJECTION = Projection("events", version=1, schema=_SCHEMA, fold=_fold, indexes=_INDEXES)
