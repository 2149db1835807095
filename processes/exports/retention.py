"""Archive retention. Pruning is recorded first, and a job then deletes exactly the files that were named."""

import asyncio
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from secrets import token_hex

from adapters.store.jobs import Job
from adapters.store.schedule import ScheduledJob
from domain.exports import retention
from domain.exports.retention import PRUNED, ArchivePruned, Kept, Limit
from domain.exports.sizes import size_text
from domain.log import Origin
from domain.tasks.fold import TASK
from domain.text import counted
from processes.journal import Journal, Work
from processes.surroundings import Surroundings
from projections import archives
from projections.views import Views


class Retention:
    def __init__(self, journal: Journal, views: Views, surroundings: Surroundings) -> None:
        self._journal, self._views, self._surroundings = journal, views, surroundings
        self.scheduled = ScheduledJob("archive-retention", "Archive retention", "0 * * * *", self.run)
        self.job = Job("erase-archive", self.erase)
        journal.on(ArchivePruned, self.job, lambda _, event: {"task_id": event.task_id, "workspace": event.workspace})

    async def run(self) -> str:
        if not retention.limited(setup := await self._journal.setup()):
            return "No limit is set, so every Archive is kept."
        async with self._views.read() as db:
            kept = await archives.kept(db)
        origin = Origin(self.scheduled.name, correlation=token_hex(8))
        overdue = list(retention.overdue(setup, kept, datetime.now(UTC)))
        freed = [archive.size for archive, limit in overdue if await self._prune(origin, archive, limit)]
        return f"Pruned {counted(len(freed), 'Archive')} ({size_text(sum(freed))})."

    async def _prune(self, origin: Origin, archive: Kept, limit: Limit) -> bool:
        on_disk = await asyncio.to_thread(self._surroundings.archive.of(archive.workspace, archive.task_id).names)

        async def unit(work: Work) -> bool:
            task = await work.load(TASK, archive.task_id)
            events = retention.prune(await work.load(PRUNED, task.id), task, on_disk, limit)
            await work.record(PRUNED, task.id, events)
            return bool(events)

        return await self._journal.run(origin, unit)

    async def erase(self, task_id: int, workspace: str, tries: int) -> None:
        """It waits for a Retry that began meanwhile, and for an Export that is reading the files."""
        async with self._surroundings.lock("task", task_id), self._surroundings.lock("archive", task_id):
            root = self._surroundings.archive.of(workspace, task_id).root
            await asyncio.to_thread(_erase, root, await self._journal.load(PRUNED, task_id))


def _erase(root: Path, names: Iterable[str]) -> None:
    for name in names:
        (root / name).unlink(missing_ok=True)
    for folder in [*sorted(root.glob("**/"), reverse=True), root]:
        with suppress(OSError):  # It holds a later Attempt's files, or is gone already.
            folder.rmdir()
