"""Each Task as it stands. The other read models fold the Changes that this one works out."""

from collections.abc import Collection, Sequence

import msgspec

from domain.log import Entry
from domain.tasks.events import TaskEvent
from domain.tasks.fold import evolve
from domain.tasks.state import Task
from projections.projection import Change, Database, Page, Projection, rows

decode = msgspec.json.Decoder(Task).decode


async def page_of(db: Database, entries: Sequence[Entry]) -> Page:
    own = [(int(entry.key), entry, entry.event) for entry in entries if isinstance(entry.event, TaskEvent)]
    new = {task_id for task_id, entry, _ in own if entry.version == 1}
    tasks = await by_id(db, {task_id for task_id, _, _ in own} - new)
    changes = []
    for task_id, entry, event in own:
        before = tasks.get(task_id)
        after = tasks[task_id] = evolve(before, event, entry.at)  # type: ignore[arg-type]
        changes.append(Change(entry, before, after))
    return Page(entries, changes)


async def _fold(db: Database, page: Page) -> None:
    if tasks := [change.after for change in page.tasks]:
        await db.execute(
            "INSERT INTO tasks SELECT * FROM unnest(%b::int[], %b::bytea[], %b::bigint[])"
            " ON CONFLICT (id) DO UPDATE SET task = excluded.task, position = excluded.position",
            [
                [task.id for task in tasks],
                [msgspec.json.encode(task) for task in tasks],
                [c.entry.position for c in page.tasks],
            ],
        )


async def by_id(db: Database, ids: Collection[int]) -> dict[int, Task]:
    found = await rows(db, "SELECT id, task FROM tasks WHERE id = ANY(%b::int[])", [list(ids)]) if ids else []
    return {task_id: decode(task) for task_id, task in found}


PROJECTION = Projection(
    "tasks",
    version=1,
    # The comment makes a change to the Task's own shape rebuild the rows.
    schema="CREATE TABLE tasks (id int PRIMARY KEY, task bytea NOT NULL, position bigint NOT NULL);"
    f" -- {msgspec.json.schema(Task)}",
    fold=_fold,
)
