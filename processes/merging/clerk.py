"""Recording what the merge queue finds."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Concatenate

from domain.log import Events, Origin
from domain.tasks import events as e
from domain.tasks import merging
from domain.tasks.fold import TASK
from domain.tasks.state import Task
from processes.journal import Journal, P, Work
from processes.surroundings import Surroundings

ORIGIN = Origin("merge-queue")


@dataclass(frozen=True)
class Clerk:
    journal: Journal
    surroundings: Surroundings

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
