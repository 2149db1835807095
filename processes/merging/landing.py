"""One turn of the merge queue: build the merges, check the result, publish it.

Only the first Task of a batch is ever blamed. Another that gives trouble is left out, and has its own turn later.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from secrets import token_hex
from typing import Concatenate

from adapters.checks import run_command
from adapters.git.merge import ConflictError, build_merge
from adapters.git.publish import Target
from adapters.git.repository import Repository
from adapters.git.worktree import Worktree
from domain.archive import OUTPUT
from domain.errors import HarmonicError, NeedsOperatorError, RefusedError, UnavailableError, WorkFailedError
from domain.log import Events, Origin
from domain.setup.scope import Scope
from domain.setup.settings import CACHES
from domain.tasks import events as e
from domain.tasks import merging
from domain.tasks.attempts import head_of
from domain.tasks.fold import TASK
from domain.tasks.state import CheckResult, Failure, Hold, Task
from domain.trackers import mirror
from processes import furnishing
from processes.forges.origin import fetch_base
from processes.journal import Journal, P, Work
from processes.surroundings import Surroundings
from processes.tasks.tidy_job import retire_branch
from processes.trackers.lookups import closed_upstream

ORIGIN = Origin("merge-queue")


@dataclass(frozen=True)
class Merge:
    task: Task
    parent: str
    commit: str


class Landing:
    def __init__(
        self, journal: Journal, surroundings: Surroundings, repository: Repository, first: Task, env: dict[str, str]
    ) -> None:
        self._journal, self._surroundings, self._repository = journal, surroundings, repository
        self._first, self._base, self._env = first, first.attempt.plan.base, env

    async def land(self, batch: list[Task]) -> None:
        try:
            while batch:
                batch = await self._try(batch)
        except UnavailableError as error:
            await self._decide(self._first, merging.hold, Hold(f"{error} The merge is tried again by itself."))

    async def _try(self, batch: list[Task]) -> list[Task]:
        """Returns the Tasks to try next, if this batch was too much."""
        first, repository = self._first, self._repository
        scope = first.scope(await self._journal.setup())
        if first.member_of is None and not (first.hold or first.publishing):
            await fetch_base(self._surroundings, repository, scope, self._base)
        tip = await repository.require(self._base)
        target = await Target.find(repository, self._base)
        if await repository.contains(tip, head_of(first)):
            await self._settle(target, tip)
            return []
        if not await repository.contains(tip, first.begun.based_on):
            await self._decide(first, merging.hand_back, ())
            return []
        if why := await self._obstruction(target):
            await self._decide(first, merging.hold, why)
            return []
        if first.hold and not await self._still_wanted(first):  # Spares the checks while its tracker is down.
            return []
        fitting = [first, *[task for task in batch[1:] if await self._fits(task, tip)]]
        async with self._surroundings.pools.of(first.workspace).borrow(repository, tip, scope[CACHES]) as worktree:
            if not (merges := await self._build(worktree, tip, fitting)):
                return []
            if not await self._check(worktree, scope, merges):
                return [merge.task for merge in merges[: len(merges) // 2]]
        return await self._publish(merges)

    async def _fits(self, task: Task, tip: str) -> bool:
        merged = await self._repository.contains(tip, head_of(task))
        return not merged and await self._repository.contains(tip, task.begun.based_on)

    async def _obstruction(self, target: Target) -> Hold | None:
        hold = self._first.hold
        if hold and hold.paths and await target.still_in_the_way(hold.paths):
            return hold
        return self._busy(target)

    def _busy(self, target: Target) -> Hold | None:
        if self._surroundings.lock("checkout", str(target.checkout)).locked():
            return Hold(f"A direct Task is working in {target.checkout}. The merge lands once it stops.")
        return target.busy()

    async def _build(self, worktree: Worktree, tip: str, batch: list[Task]) -> list[Merge]:
        merges: list[Merge] = []
        for task in batch:
            try:
                commit = await build_merge(worktree, head_of(task), merging.message_for(task))
            except (ConflictError, WorkFailedError) as error:
                if merges:
                    continue
                if isinstance(error, ConflictError):
                    await self._decide(task, merging.hand_back, error.paths)
                else:
                    output = self._surroundings.archive.of(task.workspace, task.id).write(_new_file(), error.output)
                    await self._file_and_decide([task], merging.reject, Failure(str(error), output))
                return []
            merges.append(Merge(task, tip, commit))
            tip = commit
        return merges

    async def _check(self, worktree: Worktree, scope: Scope, merges: list[Merge]) -> bool:
        batch, first = [merge.task for merge in merges], self._first
        folder = self._surroundings.archive.of(first.workspace, first.id)
        if not (due := merging.checks_due(batch, await self._repository.tree_of(merges[-1].commit))):
            return True
        await furnishing.stock(worktree, scope, pristine=True)
        for check in filter(None, [first.attempt.plan.setup, *due]):
            try:
                with self._surroundings.ports.lend() as port:
                    env = self._env | self._repository.identity | {"PORT": str(port)}
                    result = await run_command(check, worktree.path, env, folder, _new_file())
            except NeedsOperatorError:
                if len(batch) == 1:
                    raise
                return False
            await self._note(batch, result)
            if not result.passed:
                if len(batch) == 1:
                    reason = f"Once merged into {self._base}, the check {check.name!r} {result.summary}."
                    await self._decide(first, merging.reject, Failure(reason, result.output, check.name))
                return False
        return True

    async def _note(self, batch: list[Task], result: CheckResult) -> None:
        """Each Task's Archive is whole by itself, so each gets the output."""
        archive = self._surroundings.archive
        source = archive.of(self._first.workspace, self._first.id).path(result.output)
        for task in batch[1:]:
            archive.of(task.workspace, task.id).share(result.output, source)
        checked = e.MergeChecked(result, tuple(task.id for task in batch))
        await self._file_and_decide(batch, lambda _: [checked])

    async def _publish(self, merges: list[Merge]) -> list[Task]:
        batch, old, new = [merge.task for merge in merges], merges[0].parent, merges[-1].commit
        target = await Target.find(self._repository, self._base)
        if await self._repository.tip(self._base) != old:
            return batch
        if await target.in_the_way(old, new):
            return await self._hold_back(target, merges)
        if why := self._busy(target):
            await self._decide(self._first, merging.hold, why)
            return []
        if unwanted := [task for task in batch if not await self._still_wanted(task)]:
            return [] if self._first in unwanted else [task for task in batch if task not in unwanted]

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
                await self._file_and_decide(batch, merging.abandon)
                raise
        await self._finish(target, [(merge.task, merge.commit, merge.task.verified) for merge in merges])
        return []

    async def _still_wanted(self, task: Task) -> bool:
        """Its issue may have been closed since the last poll, or while the service was down."""
        try:
            closed = await closed_upstream(self._surroundings, task, await self._journal.setup())
        except HarmonicError as error:
            await self._decide(
                task, merging.hold, Hold(f"It lands once its tracker says that it is still open. {error}")
            )
            return False
        if closed:
            await self._decide(task, merging.abandon)
            await self._decide(task, mirror.end, closed)
        return closed is None

    async def _hold_back(self, target: Target, merges: list[Merge]) -> list[Task]:
        free = []
        for merge in merges:
            if why := await target.in_the_way(merge.parent, merge.commit):
                await self._decide(merge.task, merging.hold, why)
            else:
                free.append(merge.task)
        return free if self._first in free else []

    async def _settle(self, target: Target, tip: str) -> None:
        """The base has the work already: we were stopped just after publishing, or the user merged it."""
        ours = self._first.publishing
        if ours and await self._repository.contains(tip, ours):
            await self._finish(target, [(self._first, ours, self._first.verified)])
        else:
            await self._finish(target, [(self._first, tip, False)])

    async def _finish(self, target: Target, landed: Sequence[tuple[Task, str, bool]]) -> None:
        branches = [await retire_branch(self._repository, task.begun.branch, self._base) for task, _, _ in landed]
        checkout = str(target.checkout) if target.checkout else None

        async def finish(work: Work) -> None:
            for (task, commit, verified), branch in zip(landed, branches, strict=True):
                await work.decide(
                    TASK, task.id, merging.land, e.Merged(commit, self._base, verified, checkout), [branch]
                )

        await self._journal.run(ORIGIN, finish)

    async def _decide(
        self, task: Task, rule: Callable[Concatenate[Task, P], Events], *a: P.args, **k: P.kwargs
    ) -> None:
        await self._journal.run(ORIGIN, lambda work: work.decide(TASK, task.id, rule, *a, **k))

    async def _file_and_decide(
        self, batch: list[Task], rule: Callable[Concatenate[Task, P], Events], *a: P.args, **k: P.kwargs
    ) -> None:
        archive = self._surroundings.archive
        known = [await self._journal.load(TASK, task.id) for task in batch]
        sealed = [await archive.of(task.workspace, task.id).seal(task.files, under="merges/") for task in known]

        async def unit(work: Work) -> None:
            for task, files in zip(batch, sealed, strict=True):
                await work.record(TASK, task.id, [e.FilesArchived(files)] if files else [])
                await work.decide(TASK, task.id, rule, *a, **k)

        await self._journal.run(ORIGIN, unit)


def _new_file() -> str:
    return f"merges/{token_hex(4)}/{OUTPUT}"
