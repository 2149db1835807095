"""Giving a stopped service a long past, written in bulk through its own store."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta
from itertools import islice
from secrets import token_hex

from msgspec.structs import replace

from adapters.store.log import EventLog
from domain.log import Entry
from domain.tasks.events import TaskCreated
from domain.tasks.fold import TASK
from ops.demo.stage import Stage
from ops.wiring.stores import stores

_BATCH = 5000
_AT_ONCE = 8
_LEFT_WAITING = 10


class History:
    def __init__(self, stage: Stage) -> None:
        self._data_dir = stage.data_dir
        processes = stage.client.ask("{ processes { name position } }")
        self._managers = [process["name"] for process in processes if process["position"] is not None]

    async def add_open_tasks(self, count: int) -> None:
        """Half are drafts, and half are ready."""
        async with stores(self._data_dir, None) as opened:
            first, now = await opened.log.last_number(TASK.kind) + 1, datetime.now(UTC)
            created = (
                TaskCreated(n, "shop", f"Fix bug {n}", f"Fix bug {n}", draft=n % 2 == 0, pins={}, blockers=())
                for n in range(first, first + count)
            )
            entries = (Entry(0, TASK.stream(e.id), 1, e, now, "operator", None, token_hex(8)) for e in created)
            await self._append(opened.log, entries)
            await opened.views.rebuild()

    async def repeat(self, task_id: int, events: int) -> None:
        """Copies of what one real Task recorded, several at a time, until the log is this long."""
        async with stores(self._data_dir, None) as opened:
            log = opened.log
            copies = _copies(await log.stream(TASK.stream(task_id)), await log.last_number(TASK.kind) + 1)
            await self._append(log, islice(copies, events - log.head))

    async def _append(self, log: EventLog, entries: Iterator[Entry]) -> None:
        """The process managers are moved past them, as if they had dealt with each in its time."""
        latest: dict[str, int] = {}
        while batch := list(islice(entries, _BATCH)):
            staged = []
            for position, entry in enumerate(batch, log.next_position):
                placed = replace(entry, position=position, cause=latest.get(entry.stream))
                latest[entry.stream] = position
                staged.append((placed, log.encode(placed)))
            await log.append(staged, dict.fromkeys(self._managers, staged[-1][0].position), ())


def _copies(model: Sequence[Entry], first: int) -> Iterator[Entry]:
    """Some Tasks never get further than being created, so that a queue builds up."""
    at = model[-1].at
    while True:
        correlations = {task_id: token_hex(8) for task_id in range(first, first + _AT_ONCE)}
        for entry in model:
            for task_id, correlation in correlations.items():
                if entry.version == 1 or task_id % _LEFT_WAITING:
                    event = replace(entry.event, id=task_id) if entry.version == 1 else entry.event
                    at += timedelta(microseconds=1)
                    yield replace(entry, stream=TASK.stream(task_id), event=event, at=at, correlation=correlation)
        first += _AT_ONCE
