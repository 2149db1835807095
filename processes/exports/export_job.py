"""Building an Export and delivering it. The file waits in the outbox until no Destination needs it."""

import asyncio
import logging
import os
from pathlib import Path

from adapters.exports.directory import create_private
from adapters.secrets import sync_folder
from adapters.store.jobs import Job
from domain.errors import HarmonicError, NeedsOperatorError
from domain.exports import export as rules
from domain.exports.export import EXPORT, Destination, Export, ExportBuilt, ExportDelivered, ExportOrdered
from domain.log import Event, Origin
from domain.setup.scope import Scope
from domain.text import one_line
from processes.exports.builder import Builder
from processes.exports.destinations import Destinations
from processes.journal import Journal, Work

logger = logging.getLogger(__name__)

_ORIGIN = Origin("harmonic")


class _HopelessError(HarmonicError):
    """Trying again would not help."""


class ExportJob:
    """One run is one try: at the build if it has no `destination`, otherwise at that delivery."""

    def __init__(self, journal: Journal, builder: Builder, destinations: Destinations, outbox: Path) -> None:
        self._journal, self._builder, self._destinations, self._outbox = journal, builder, destinations, outbox
        self._builds = asyncio.Semaphore(2)
        self.job = Job("export", self.run)
        journal.on(ExportOrdered, self.job, lambda number, _: {"number": number, "destination": None, "failures": 0})

    async def run(self, number: int, destination: Destination | None, failures: int, tries: int) -> None:
        export, file = await self._journal.load(EXPORT, number), self._outbox / f"{number}.tar.gz"
        if export.due(destination, failures):
            outcome: Event | Exception
            try:
                outcome = await (self._deliver(export, file, destination) if destination else self._build(export, file))
            except HarmonicError as error:
                outcome = error
            except Exception as error:
                logger.exception("Export %s failed", number)
                outcome = error
            export = await self._journal.run(_ORIGIN, lambda work: self._report(work, number, destination, outcome))
        if export.settled:
            await asyncio.to_thread(file.unlink, missing_ok=True)

    async def _build(self, export: Export, file: Path) -> Event:
        if not export.deliveries:
            raise _HopelessError(rules.NO_DESTINATION)
        try:
            async with self._builds:
                with create_private(file) as out:
                    bundle = await self._builder.write(out, export.task_id, export.disposition)
                    await asyncio.to_thread(os.fsync, out.fileno())
            await asyncio.to_thread(sync_folder, self._outbox)
        except OSError as error:
            file.unlink(missing_ok=True)
            raise disk_fault(error, self._outbox) from None
        return ExportBuilt(export.task_id, bundle)

    async def _deliver(self, export: Export, file: Path, destination: Destination) -> Event:
        scope, bundle = Scope(await self._journal.setup(), export.workspace), export.bundle
        if destination not in rules.destinations(scope):
            raise _HopelessError("This Destination was turned off. Export again to reach those that are on.")
        if not (bundle and file.exists()):
            raise _HopelessError(f"The built file is gone from {self._outbox}. Export again.")
        location = await self._destinations.use(
            destination, scope, export.workspace, lambda place: place.put(export.workspace, file, bundle)
        )
        return ExportDelivered(export.task_id, destination, location)

    async def _report(
        self, work: Work, number: int, destination: Destination | None, outcome: Event | Exception
    ) -> Export:
        if isinstance(outcome, Exception):
            known = isinstance(outcome, HarmonicError)
            reason = (
                one_line(str(outcome)) if known else f"Harmonic failed ({type(outcome).__name__}). Its log has more."
            )
            final = isinstance(outcome, _HopelessError)
            export = await work.decide(EXPORT, number, rules.fail, destination, reason, work.now, final)
            if (failed := export.progress(destination)).retry_at:
                work.order(
                    self.job,
                    not_before=failed.retry_at,
                    number=number,
                    destination=destination,
                    failures=failed.failures,
                )
            return export
        export = await work.record(EXPORT, number, [outcome])
        for each in export.deliveries if destination is None else ():
            work.order(self.job, number=number, destination=each, failures=0)
        return export


def disk_fault(error: OSError, outbox: Path) -> HarmonicError:
    """Only the folder is named: the name of a file in an Archive may hold a secret."""
    return NeedsOperatorError(f"{error.strerror}, in {outbox.parent}. Check that it has space and can be used.")
