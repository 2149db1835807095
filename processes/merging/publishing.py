"""The end of a turn of the merge queue: moving the base to merges that passed, once nothing stands in the way."""

from collections.abc import Sequence
from dataclasses import dataclass

from adapters.git.publish import Target
from adapters.git.repository import Repository
from domain.errors import HarmonicError, RefusedError, UnavailableError
from domain.tasks import events as e
from domain.tasks import merging
from domain.tasks.attempts import head_of
from domain.tasks.fold import TASK
from domain.tasks.state import Hold, Task
from domain.trackers import mirror
from processes.journal import Work
from processes.merging.clerk import ORIGIN, Clerk
from processes.tasks.keeping import retire_branch
from processes.trackers.lookups import closed_upstream


@dataclass(frozen=True)
class Merge:
    task: Task
    parent: str
    commit: str


class Publishing:
    def __init__(self, clerk: Clerk, repository: Repository, first: Task) -> None:
        self._clerk, self._journal, self._surroundings = clerk, clerk.journal, clerk.surroundings
        self._repository, self._first, self._base = repository, first, first.attempt.plan.base

    async def may_begin(self, target: Target) -> bool:
        """Spares the checks while the merge could not land anyway."""
        hold = self._first.hold
        if hold and hold.paths and await target.still_in_the_way(hold.paths):
            return False
        return await self._is_free(target) and (not hold or await self._still_wanted(self._first))

    async def publish(self, merges: list[Merge]) -> list[Task]:
        """Returns the Tasks whose merges must be built again."""
        batch, old, new = [merge.task for merge in merges], merges[0].parent, merges[-1].commit
        if unwanted := [task for task in batch if not await self._still_wanted(task)]:
            return [] if self._first in unwanted else [task for task in batch if task not in unwanted]
        target = await Target.find(self._repository, self._base)
        if await self._repository.tip(self._base) != old:
            return batch
        if await target.in_the_way(old, new):
            return await self._hold_back(target, merges)
        if not await self._is_free(target):
            return []

        async def begin(work: Work) -> None:
            for merge in merges:
                await work.decide(TASK, merge.task.id, merging.begin_publish, head_of(merge.task), merge.commit)

        async with self._surroundings.lock("checkout", str(target.checkout or (self._repository.root, self._base))):
            try:
                await self._journal.run(ORIGIN, begin)
            except RefusedError:
                return []  # One was cancelled meanwhile. The others' jobs run again.
            try:
                await target.publish(old, new)
            except UnavailableError:
                await self._clerk.decide(batch, merging.abandon)
                raise
        await self._finish(target, [(merge.task, merge.commit, merge.task.verified) for merge in merges])
        return []

    async def settle(self, target: Target, tip: str) -> None:
        """The base has the work already: we were stopped just after publishing, or the user merged it."""
        first, head = self._first, head_of(self._first)
        commit = await self._repository.merge_of(head, tip) or head
        await self._finish(target, [(first, commit, first.verified and commit == first.publishing)])

    async def _is_free(self, target: Target) -> bool:
        if why := await self._busy(target):
            await self._clerk.decide([self._first], merging.hold, why)
        return why is None

    async def _busy(self, target: Target) -> Hold | None:
        epic = await self._journal.load(TASK, self._first.member_of) if self._first.member_of else None
        if self._surroundings.lock("checkout", str(target.checkout)).locked():
            return Hold(f"A direct Task is working in {target.checkout}. The merge lands once it stops.")
        return merging.closed_epic(epic, self._base) or target.busy()

    async def _still_wanted(self, task: Task) -> bool:
        """Its issue may have been closed since the last poll, or while the service was down."""
        try:
            closed = await closed_upstream(self._surroundings, task, await self._journal.setup())
        except HarmonicError as error:
            why = Hold(f"It lands once its tracker says that it is still open. {error}")
            await self._clerk.decide([task], merging.hold, why)
            return False
        if closed:
            await self._clerk.decide([task], merging.abandon)
            await self._clerk.decide([task], mirror.end, closed)
        return closed is None

    async def _hold_back(self, target: Target, merges: list[Merge]) -> list[Task]:
        free = []
        for merge in merges:
            if why := await target.in_the_way(merge.parent, merge.commit):
                await self._clerk.decide([merge.task], merging.hold, why)
            else:
                free.append(merge.task)
        return free if self._first in free else []

    async def _finish(self, target: Target, landed: Sequence[tuple[Task, str, bool]]) -> None:
        branches = [await retire_branch(self._repository, task.begun.branch, self._base) for task, _, _ in landed]
        checkout = str(target.checkout) if target.checkout else None

        async def finish(work: Work) -> None:
            for (task, commit, verified), branch in zip(landed, branches, strict=True):
                merged = e.Merged(commit, self._base, verified, checkout)
                await work.decide(TASK, task.id, merging.land, merged, [branch])

        await self._journal.run(ORIGIN, finish)
