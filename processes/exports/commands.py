"""What an operator can ask of Exports."""

import tempfile
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from adapters.store.schedule import Schedule
from domain.exports import export
from domain.exports.export import EXPORT, Bundle, Destination, Export
from domain.setup.scope import Scope
from domain.tasks.fold import TASK
from processes.exports.builder import Builder
from processes.exports.destinations import Destinations
from processes.exports.export_job import disk_fault
from processes.exports.vault import Vault
from processes.journal import Journal, Work
from processes.requests import Request


@dataclass(frozen=True)
class Exports:
    journal: Journal
    builder: Builder
    destinations: Destinations
    outbox: Path
    vault: Vault
    schedule: Schedule

    async def again(self, request: Request, task_id: int, wait: bool) -> Export:
        """To `wait` is to return once each Destination has had its first try."""

        async def unit(work: Work) -> int:
            task, number = await work.load(TASK, task_id), await work.number(EXPORT)
            scope = Scope(await work.setup(), task.workspace)
            await work.record(EXPORT, number, export.order_again(number, scope, task))
            return number

        number = await request.send(unit)
        return await self.journal.until(EXPORT, number, lambda now: not wait or now.status != "exporting")

    async def download(self, task_id: int) -> tuple[IO[bytes], Bundle]:
        """A copy that is recorded nowhere, in a file that has no name. The caller closes it."""
        disposition = export.disposition_of(await self.journal.load(TASK, task_id))
        try:
            with ExitStack() as unless_built:
                file = unless_built.enter_context(tempfile.TemporaryFile(dir=self.outbox))
                bundle = await self.builder.write(file, task_id, disposition)
                unless_built.pop_all()
        except OSError as error:
            raise disk_fault(error, self.outbox) from None
        file.seek(0)
        return file, bundle

    async def test(self, destination: Destination, scope: Scope, workspace: str | None) -> str:
        """Works whether or not the Destination is on, so that it can be tried first."""
        where = await self.destinations.use(destination, scope, workspace, lambda place: place.probe(workspace or ""))
        return f"Wrote and removed probe object in {where}"
