"""Tasks and settings as they stood at a position."""

from collections import defaultdict
from collections.abc import Collection
from typing import Any

from domain.log import Aggregate, Key, Log, S
from domain.setup.state import INSTANCE, SETUP, Setup
from domain.tasks.fold import TASK
from domain.tasks.state import Task
from projections import tasks
from projections.projection import Database


async def setup(log: Log, position: int) -> Setup:
    assert SETUP.initial
    return (await _folded(log, SETUP, [INSTANCE], position)).get(INSTANCE, SETUP.initial)


async def tasks_at(db: Database, log: Log, ids: Collection[int], position: int | None) -> dict[int, Task]:
    """Only the Tasks that have changed since then are folded again. None is the present."""
    if position is None:
        return await tasks.by_id(db, ids)
    unchanged = await tasks.by_id(db, ids, unchanged_since=position)
    return unchanged | await _folded(log, TASK, [task_id for task_id in ids if task_id not in unchanged], position)


async def _folded(log: Log, aggregate: Aggregate[S], keys: Collection[Key], position: int) -> dict[Any, S]:
    streams = {aggregate.stream(key): key for key in keys}
    states: dict[Any, Any] = defaultdict(lambda: aggregate.initial)
    for entry in await log.streams(list(streams), position) if streams else ():
        key = streams[entry.stream]
        states[key] = aggregate.evolve(states[key], entry.event, entry.at)
    return dict(states)
