"""Gathering a Task's record, and writing it as one file."""

import asyncio
import threading
from concurrent.futures import Executor
from datetime import UTC, datetime
from importlib.metadata import version
from typing import IO

from adapters.archive import Folder
from adapters.exports import bundle
from domain.audit.seal import Signer
from domain.errors import HarmonicError
from domain.exports.contents import Record
from domain.exports.export import Bundle
from domain.exports.retention import PRUNED
from domain.exports.settings import Disposition
from domain.setup.scope import Scope
from domain.tasks.fold import TASK
from domain.tasks.state import Task
from processes.exports.vault import Vault
from processes.journal import Journal
from processes.surroundings import Surroundings
from projections import exports, timeline
from projections.projection import MAX_PAGE
from projections.views import Views


class Builder:
    """It has `threads` of its own, so that the log never waits behind an Export for one."""

    def __init__(
        self,
        journal: Journal,
        views: Views,
        surroundings: Surroundings,
        vault: Vault,
        signer: Signer,
        threads: Executor,
    ) -> None:
        self._journal, self._views, self._surroundings = journal, views, surroundings
        self._vault, self._signer, self._threads = vault, signer, threads

    async def write(self, out: IO[bytes], task_id: int, disposition: Disposition) -> Bundle:
        await self._at_rest(task_id)
        async with self._surroundings.lock("archive", task_id):
            task = await self._journal.load(TASK, task_id)
            scope = Scope(await self._journal.setup(), task.workspace)
            folder = self._surroundings.archive.of(task.workspace, task.id)
            redactor, stop = await self._vault.redactor(scope), threading.Event()
            record = await self._record(task, disposition, scope, folder)
            try:
                return await asyncio.get_running_loop().run_in_executor(
                    self._threads, bundle.write, out, record, folder.root, redactor, self._signer, stop
                )
            finally:
                stop.set()

    async def _at_rest(self, task_id: int) -> None:
        """Wait for the agent to be stopped and its files sealed, unless the Task has been taken up again.
        The lock is let go at once, as holding it would hold up a Retry."""

        async def tidied() -> None:
            async with self._surroundings.lock("task", task_id):
                pass

        waits = [
            asyncio.create_task(tidied()),
            asyncio.create_task(self._journal.until(TASK, task_id, lambda task: not task.finished)),
        ]
        try:
            await asyncio.wait(waits, return_when=asyncio.FIRST_COMPLETED)
        finally:
            for wait in waits:
                wait.cancel()

    async def _record(self, task: Task, disposition: Disposition, scope: Scope, folder: Folder) -> Record:
        async with self._views.read() as db:
            earlier = await exports.of(db, task.id, MAX_PAGE)
            pages = [await timeline.of(db, task.id, MAX_PAGE, None)]
            while pages[-1].more:
                pages.append(await timeline.of(db, task.id, MAX_PAGE, pages[-1].edges[-1][0]))
        return Record(
            task=task,
            members=[await self._journal.load(TASK, member) for member in (task.epic.members if task.epic else ())],
            disposition=disposition,
            at=datetime.now(UTC),
            version=await asyncio.to_thread(version, "harmonic-fleet"),
            instance_id=scope.setup.instance_id,
            remote=await self._remote(scope),
            entries=await self._journal.log.stream(TASK.stream(task.id)),
            timeline=[row for page in pages for _, row in page.edges],
            earlier=[export for _, export in earlier.edges],
            files=await asyncio.to_thread(_complete_files, folder, task),
            pruned=await self._journal.load(PRUNED, task.id),
        )

    async def _remote(self, scope: Scope) -> str | None:
        try:
            git = (await self._surroundings.repository(scope)).git
            remotes = (await git("remote")).split()
            chosen = "origin" if "origin" in remotes else next(iter(remotes), None)
            return chosen and await git.answer("config", f"remote.{chosen}.url")
        except HarmonicError:
            return None  # The record outlives the repository.


def _complete_files(folder: Folder, task: Task) -> list[str]:
    """A Task that is at work again is still writing those that are not sealed."""
    sealed = {file.name for file in task.files}
    paths = {name: folder.root / name for name in folder.names() if task.finished or name in sealed}
    return [name for name, path in paths.items() if path.is_file() and not path.is_symlink()]
