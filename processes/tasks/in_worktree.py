"""Worktree mode: the agent works on the Task's own branch, in a worktree from the pool."""

from collections.abc import AsyncIterator
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from adapters.archive import Folder
from adapters.git import furnish
from adapters.git.pool import Pool
from adapters.git.repository import Repository
from adapters.git.worktree import Worktree
from domain.errors import NeedsOperatorError, WorkFailedError
from domain.log import Event
from domain.setup.scope import Scope
from domain.setup.settings import CACHES, COPIED, WORKSPACE_CAP
from domain.tasks import events as e
from domain.tasks.fold import TASK
from domain.tasks.state import Task
from domain.tasks.steps import Step, Verify
from processes import furnishing
from processes.tasks.branch import Branch
from processes.tasks.keeping import newly_aside, retire_branch, set_aside


@dataclass(frozen=True)
class InWorktree:
    repository: Repository
    pool: Pool
    task: Task
    scope: Scope

    @property
    def path(self) -> Path:
        return self._worktree.path

    @property
    def env(self) -> dict[str, str]:
        return self._worktree.env

    async def prepare(self) -> AsyncIterator[Event]:
        tip = await self.repository.require(self.task.attempt.plan.base)
        site = self.task.site
        if site and await self.repository.tip(site.branch):
            async for fact in self._catch_up(tip, by_merge=False):
                yield fact
            return
        if site and self.task.epic:
            raise NeedsOperatorError(f"The branch {site.branch} is gone, and its Members' work with it. Make it again.")
        if held := self._held:
            if site:
                raise NeedsOperatorError(f"The branch {site.branch} is gone. Make it again in {held.path}.")
            await self.pool.discard(held, self._owner)  # An earlier try at this step made it; no agent saw it.
        branch = await self._free_branch(tip)
        try:
            worktree = await self._lease(branch, tip)
        except NeedsOperatorError:
            if await self.repository.tip(branch) == tip:  # A post-checkout hook fails after the branch is made.
                await self.repository.delete_branch(branch, tip)
            raise
        yield e.WorktreeLeased(str(worktree.path))
        yield e.BranchCreated(branch, tip)

    async def reconcile(self) -> AsyncIterator[Event]:
        tip = await self.repository.require(self.task.attempt.plan.base)
        async for fact in self._catch_up(tip, by_merge=True):
            yield fact
        if not isinstance(fact, e.ConflictsFound):
            yield await self._branch.take(tip)

    async def inspect(self) -> Event:
        return await self._branch.inspect()

    async def undo(self, merge: str) -> Event:
        site = self.task.begun
        await self._worktree.restore(site.based_on, site.based_on)
        if await self._worktree.revert(merge, f"{self.task.title}\n\nThis reverts the merge {merge}."):
            await self._branch.update_submodules()
            return await self._branch.take(site.based_on)
        return e.RevertConflicted()

    async def merge_in(self, commit: str) -> Event:
        if self._worktree.merging:
            return await self.inspect()
        *_, last = [fact async for fact in self._branch.catch_up(commit, commit, by_merge=True)]
        return last if isinstance(last, e.ConflictsFound) else await self.inspect()

    async def set_up(self, env: dict[str, str], folder: Folder, name: str) -> Event:
        assert self.task.attempt.plan.setup
        return e.Furnished(await furnishing.set_up(self._worktree, self.task.attempt.plan.setup, env, folder, name))

    async def undo_checks(self) -> None:
        candidate = self.task.attempt.taken
        await self._worktree.restore(candidate.head, candidate.tree)

    async def recover(self, step: Step) -> None:
        await self.pool.free_branches(self.repository)
        if (held := self._held) and held.intact:
            held.unlock()
            if step == Verify(0):
                await self.undo_checks()

    async def deliver(self) -> AsyncIterator[Event]:
        candidate = self.task.attempt.taken
        head = await self.repository.tip(self.task.begun.branch) or candidate.head
        ours = candidate.uncommitted and self.task.order and self.task.order.repeated
        if head != candidate.head and not ours:  # Something committed while the checks ran, and that has not passed.
            await set_aside(self.repository, self.task, head)
            await self.undo_checks()
            head = candidate.head
        if candidate.uncommitted:
            if head == candidate.head:
                message = f"{self.task.title}\n\nLeft uncommitted by the agent of Task {self.task.id}."
                head = await self._worktree.commit_snapshot(candidate.tree, message)
            yield e.LeftoversCommitted(head)
        if held := self._held:
            await self.pool.release(held, self._owner, head, keep_idle=self.scope[WORKSPACE_CAP])
        yield e.WorktreeReleased()
        for fact in await newly_aside(self.repository, self.task):
            yield fact
        if not candidate.changed:
            yield await retire_branch(self.repository, self.task.begun.branch, self.task.attempt.plan.base)
        yield e.AttemptPassed(head)

    async def _lease(self, branch: str, start: str | None) -> Worktree:
        worktree = await self.pool.lease(self.repository, self._owner, branch, start, self.scope[CACHES])
        try:
            await furnishing.stock(worktree, self.scope, pristine=True)
        except BaseException:
            await self.pool.discard(worktree, self._owner)
            raise
        return worktree

    async def _catch_up(self, tip: str, *, by_merge: bool) -> AsyncIterator[Event]:
        site = self.task.begun
        if self._held is None:
            await self._lease(site.branch, None)
        if self.task.worktree != str(self.path):
            yield e.WorktreeLeased(str(self.path))
        await furnish.copy_ignored(self._worktree, self.scope[COPIED])
        # An earlier Attempt may have stopped half way through its conflicts.
        earlier = self.task.attempts[-2].conflicts if len(self.task.attempts) > 1 and not by_merge else ()
        try:
            conflicts = await self._branch.settle(earlier)
        except WorkFailedError:
            if by_merge:
                raise
            yield e.CaughtUp("merge", site.based_on)  # A hook still refuses the resolution. Only the agent can mend it.
            return
        if conflicts:
            yield conflicts
            return
        async for fact in self._branch.catch_up(tip, site.based_on, by_merge=by_merge or self.task.epic is not None):
            yield fact

    async def _free_branch(self, tip: str) -> str:
        """A branch of this name may be left from another instance. One that holds work is never taken over."""
        prefix = "harmonic-" if await self.repository.tip("harmonic") else "harmonic/"  # git cannot have both.
        for number in count(1):
            branch = f"{prefix}task-{self.task.id}" + (f"-{number}" if number > 1 else "")
            taken = await self.repository.tip(branch)
            if not taken or (
                await self.repository.contains(tip, taken) and not await self.repository.checkout_of(branch)
            ):
                break
        return branch

    @property
    def _branch(self) -> Branch:
        return Branch(self._worktree, self.task)

    @property
    def _owner(self) -> str:
        return TASK.stream(self.task.id)

    @property
    def _held(self) -> Worktree | None:
        return self.pool.held(self.repository, self._owner)

    @property
    def _worktree(self) -> Worktree:
        if held := self._held:
            return held
        raise NeedsOperatorError(f"The worktree {self.task.worktree} is gone. A retry goes on from its last commit.")
