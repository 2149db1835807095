"""The Archive view: how much each Task's Archive holds, and what retention has taken."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from domain.exports.retention import ArchivePruned, Kept
from projections.projection import Database, Page, Projection, Slice, cursor, insert, page_size, rows

_SCHEMA = """
CREATE TABLE archives (
    task int PRIMARY KEY,
    workspace text NOT NULL,
    parent int,                 -- the best-of-N Task that it is an entrant of
    files int NOT NULL,
    size bigint NOT NULL,
    ended boolean NOT NULL,
    ended_at timestamptz,
    pruned_files int,
    pruned_size bigint,
    pruned_at timestamptz
);
"""
_UPDATING = """ON CONFLICT (task) DO UPDATE SET files = excluded.files, size = excluded.size, ended = excluded.ended,
    parent = excluded.parent, ended_at = coalesce(excluded.ended_at, archives.ended_at)"""
_SIZE = "size - coalesce(pruned_size, 0)"
_ENDED_AT = "CASE WHEN ended THEN ended_at END"
_COLUMNS = f"task, workspace, greatest(files - coalesce(pruned_files, 0), 0), {_SIZE}, {_ENDED_AT}, pruned_at"


@dataclass(frozen=True)
class ArchiveRow:
    """`files` and `size` count the complete files that have not been pruned."""

    task_id: int
    workspace: str
    files: int
    size: int
    ended_at: datetime | None
    pruned_at: datetime | None


async def _fold(db: Database, page: Page) -> None:
    ended_at = {
        task.id: entry.at for entry, before, task in page.changes if task.finished and before and not before.finished
    }
    records: list[dict[str, Any]] = [
        {
            "task": task.id,
            "workspace": task.workspace,
            "parent": task.parent,
            "files": len(task.files),
            "size": sum(file.size for file in task.files),
            "ended": task.finished,
            "ended_at": ended_at.get(task.id),
        }
        for _, before, task in page.tasks
        if not before or task.id in ended_at or (len(before.files), before.finished) != (len(task.files), task.finished)
    ]
    await insert(db, "archives", records, _UPDATING)
    pruned = [(e.event, e.at) for e in page.entries if isinstance(e.event, ArchivePruned)]
    if pruned:
        await db.cursor().executemany(
            "UPDATE archives SET pruned_files = coalesce(pruned_files, 0) + %s,"
            " pruned_size = coalesce(pruned_size, 0) + %s, pruned_at = %s WHERE task = %s",
            [(len(event.files), event.size, at, event.task_id) for event, at in pruned],
        )


async def of(db: Database, task_id: int) -> ArchiveRow | None:
    found = await rows(db, f"SELECT {_COLUMNS} FROM archives WHERE task = %b::bigint", [task_id])
    return ArchiveRow(*found[0]) if found else None


async def listed(db: Database, workspace: str | None, first: int, after: str | None) -> Slice[ArchiveRow]:
    """Newest first."""
    found = await rows(
        db,
        f"SELECT {_COLUMNS} FROM archives WHERE workspace = coalesce(%s, workspace) AND task < %b::bigint"
        " ORDER BY task DESC LIMIT %s",
        [workspace, cursor(after) or 2**31, page_size(first) + 1],
    )
    return Slice.of(((row[0], ArchiveRow(*row)) for row in found), first)


async def kept(db: Database) -> list[Kept]:
    awaited = """EXISTS (SELECT FROM exports WHERE task = a.task AND status IN ('exporting', 'retrying'))
        OR coalesce((SELECT status = 'failed' FROM exports WHERE task = a.task ORDER BY id DESC LIMIT 1), false)"""
    # An entrant's record is what its best-of-N Task is decided on, so it ends no sooner than that Task does.
    ended_at = """(SELECT CASE WHEN bool_and(ended) THEN max(ended_at) END FROM archives
        WHERE task IN (a.task, a.parent))"""
    query = f"SELECT task, workspace, {_SIZE}, {ended_at}, {awaited} FROM archives a WHERE {_SIZE} > 0"
    return [Kept(*row) for row in await rows(db, query)]


PROJECTIONS = (Projection("archives", version=1, schema=_SCHEMA, fold=_fold),)
