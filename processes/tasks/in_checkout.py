"""Direct mode: the agent works in the operator's checkout. Harmonic only ever looks at it."""

import asyncio
from collections.abc import AsyncIterator
from dataclasses import dataclass
from pathlib import Path

from adapters.git.repository import Repository
from adapters.git.status import Status, status, unobtrusive
from domain.log import Event
from domain.tasks import events as e
from domain.tasks.state import NAMED_PATHS, Candidate, Task
from domain.tasks.steps import Step


@dataclass(frozen=True)
class InCheckout:
    repository: Repository
    task: Task

    @property
    def path(self) -> Path:
        return self.repository.root

    @property
    def env(self) -> dict[str, str]:
        return {}

    async def prepare(self) -> AsyncIterator[Event]:
        branch = await self.repository.current_branch()
        found = await self._status()
        yield e.CheckoutEntered(branch, found.head, tuple(found.paths))

    async def reconcile(self) -> AsyncIterator[Event]:
        yield await self.inspect()

    async def inspect(self) -> Event:
        site, found = self.task.begun, await self._status()
        theirs = set(site.dirty_before)
        uncommitted = tuple(path for path in found.paths if path not in theirs)
        edited = (*uncommitted, *await self._edited_again(theirs))
        changed = bool(edited) or found.head != site.start_commit
        tree = await self.repository.tree_with(found.head, edited)
        return e.CandidateTaken(Candidate(site.start_commit, found.head, tree, changed, uncommitted[:NAMED_PATHS]))

    async def deliver(self) -> AsyncIterator[Event]:
        yield e.AttemptPassed(self.task.attempt.taken.head)

    async def recover(self, step: Step) -> None:
        """Locks and files here may be the operator's, so they stay."""

    async def undo_checks(self) -> None:
        """What the checks made cannot be told from what the operator did meanwhile, so it stays."""

    async def _edited_again(self, theirs: set[str]) -> list[str]:
        """Of the paths that the operator had changed already, those written since the Task began."""
        if not theirs:
            return []
        began, folders = self.task.attempts[0].started_at.timestamp(), tuple(p for p in theirs if p.endswith("/"))
        paths = [p for p in (await self._status("--untracked-files=all")).paths if p in theirs or p.startswith(folders)]

        def written(file: Path) -> bool:
            return file.is_file() and file.stat().st_mtime > began

        return await asyncio.to_thread(lambda: [path for path in paths if written(self.path / path)])

    async def _status(self, *options: str) -> Status:
        return await status(unobtrusive(self.repository.git), *options)
