"""One turn of the merge queue: build the merges, check the result, publish it.

Only the first Task of a batch is ever blamed. Another that gives trouble is left out, and has its own turn later.
"""

import asyncio
from secrets import token_hex

from adapters.checks import run_command
from adapters.git.merge import ConflictError, build_merge
from adapters.git.publish import Target
from adapters.git.repository import Repository
from adapters.git.worktree import Worktree
from domain.archive import OUTPUT
from domain.errors import NeedsOperatorError, WorkFailedError
from domain.setup.scope import Scope
from domain.setup.settings import CACHES
from domain.tasks import events as e
from domain.tasks import merging
from domain.tasks.attempts import head_of
from domain.tasks.state import CheckResult, Failure, Task
from processes import furnishing
from processes.forges.origin import fetch_base
from processes.merging.clerk import Clerk
from processes.merging.publishing import Merge, Publishing


class Landing:
    def __init__(self, clerk: Clerk, repository: Repository, first: Task, env: dict[str, str]) -> None:
        self._clerk, self._surroundings, self._repository = clerk, clerk.surroundings, repository
        self._first, self._base, self._env = first, first.attempt.plan.base, env
        self._publishing = Publishing(clerk, repository, first)

    async def land(self, batch: list[Task]) -> None:
        while self._first in (batch := [task for task in batch if await self._clerk.still_queued(task)]):
            batch = await self._try(batch)

    async def _try(self, batch: list[Task]) -> list[Task]:
        """Returns the Tasks to try next, if this batch was too much."""
        first, repository = self._first, self._repository
        scope = first.scope(await self._clerk.journal.setup())
        if first.member_of is None and not (first.hold or first.publishing):
            await fetch_base(self._clerk.journal, self._surroundings, repository, scope, self._base)
        tip = await repository.require(self._base)
        target = await Target.find(repository, self._base)
        if await repository.contains(tip, head_of(first)):
            await self._publishing.settle(target, tip)
            return []
        if first.publishing:  # We were stopped just before the base moved.
            await self._clerk.decide([first], merging.abandon)
        if await self._was_touched(first):
            await self._clerk.decide([first], merging.look_again)
            return []
        if not await repository.contains(tip, first.begun.based_on):
            await self._clerk.decide([first], merging.hand_back, ())
            return []
        if not await self._publishing.may_begin(target):
            return []
        fitting = [first, *[task for task in batch[1:] if await self._fits(task, tip)]]
        async with self._surroundings.pools.of(first.workspace).borrow(repository, tip, scope[CACHES]) as worktree:
            if not (merges := await self._build(worktree, tip, fitting)):
                return []
            if not await self._check(worktree, scope, merges):
                return [merge.task for merge in merges[: len(merges) // 2]]
        return await self._publishing.publish(merges)

    async def _fits(self, task: Task, tip: str) -> bool:
        if await self._repository.contains(tip, head_of(task)) or await self._was_touched(task):
            return False
        return await self._repository.contains(tip, task.begun.based_on)

    async def _was_touched(self, task: Task) -> bool:
        """Whether somebody has committed to its branch since it passed, as a reviewer may."""
        return await self._repository.tip(task.begun.branch) not in (None, head_of(task))

    async def _build(self, worktree: Worktree, tip: str, batch: list[Task]) -> list[Merge]:
        merges: list[Merge] = []
        for task in batch:
            try:
                commit = await build_merge(worktree, head_of(task), merging.message_for(task))
            except (ConflictError, WorkFailedError) as error:
                if merges:
                    continue
                if isinstance(error, ConflictError):
                    await self._clerk.decide([task], merging.hand_back, error.paths)
                else:
                    output = self._surroundings.archive.of(task.workspace, task.id).write(_new_file(), error.output)
                    await self._clerk.file([task])
                    await self._clerk.decide([task], merging.reject, Failure(str(error), output))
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
                    running = asyncio.create_task(run_command(check, worktree.path, env, folder, _new_file()))
                    result = await self._clerk.unless_one_leaves(batch, running)
            except NeedsOperatorError:
                if len(batch) == 1:
                    raise
                return False
            if result is None:
                await self._clerk.file([first])
                return False
            await self._note(batch, result)
            if not result.passed:
                if len(batch) == 1:
                    reason = f"Once merged into {self._base}, the check {check.name!r} {result.summary}."
                    await self._clerk.decide([first], merging.reject, Failure(reason, result.output, check.name))
                return False
        return True

    async def _note(self, batch: list[Task], result: CheckResult) -> None:
        """Each Task's Archive is whole by itself, so each gets the output."""
        archive = self._surroundings.archive
        source = archive.of(self._first.workspace, self._first.id).path(result.output)
        for task in batch[1:]:
            archive.of(task.workspace, task.id).share(result.output, source)
        checked = e.MergeChecked(result, tuple(task.id for task in batch))
        await self._clerk.file(batch)
        await self._clerk.decide(batch, lambda _: [checked])


def _new_file() -> str:
    return f"merges/{token_hex(4)}/{OUTPUT}"
