"""Keeping track of the Tasks in the merge queue, and recording what it finds."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Concatenate, TypeVar

from domain.log import Events, Origin
from domain.tasks import events as e
from domain.tasks import merging
from domain.tasks.fold import TASK
from domain.tasks.state import Task
from processes.journal import Journal, P, Work
from processes.surroundings import Surroundings

T = TypeVar("T")

ORIGIN = Origin("merge-queue")


@dataclass(frozen=True)
class Clerk:
    journal: Journal
    surroundings: Surroundings

    async def still_queued(self, task: Task) -> bool:
        return merging.still_queued(await self.journal.load(TASK, task.id), task)

    async def unless_one_leaves(self, batch: Sequence[Task], running: asyncio.Task[T]) -> T | None:
        """Its result, or None once it is stopped because one of these Tasks has left the queue."""
        leaving = [asyncio.create_task(self.journal.until(TASK, task.id, partial(_left, task))) for task in batch]
        try:
            await asyncio.wait([running, *leaving], return_when=asyncio.FIRST_COMPLETED)
        finally:
            for one in (running, *leaving):
                one.cancel()
            await asyncio.wait([running])
        return None if running.cancelled() else running.result()

    async def decide(
        self, batch: Sequence[Task], rule: Callable[Concatenate[Task, P], Events], *a: P.args, **k: P.kwargs
    ) -> None:
        """For each Task that is still queued as it was. One that was cancelled and retried has other work by now."""

        async def unit(work: Work) -> None:
            for task in batch:
                if merging.still_queued(await work.load(TASK, task.id), task):
                    await work.decide(TASK, task.id, rule, *a, **k)

        await self.journal.run(ORIGIN, unit)

    async def file(self, batch: Sequence[Task]) -> None:
        """Seal what the queue wrote to these Tasks' Archives."""
        archive = self.surroundings.archive
        known = [await self.journal.load(TASK, task.id) for task in batch]
        sealed = [await archive.of(task.workspace, task.id).seal(task.files, under="merges/") for task in known]

        async def unit(work: Work) -> None:
            for task, files in zip(batch, sealed, strict=True):
                await work.record(TASK, task.id, [e.FilesArchived(files)] if files else [])

        await self.journal.run(ORIGIN, unit)


def _left(earlier: Task, task: Task) -> bool:
    return not merging.still_queued(task, earlier)
