"""Worktree mode: the agent works on the Task's own branch, in a worktree from the pool."""

from collections.abc import AsyncIterator
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from adapters.archive import Folder
from adapters.git.catch_up import catch_up, settle
from adapters.git.pool import Pool
from adapters.git.repository import Repository
from adapters.git.worktree import Worktree
from domain.errors import NeedsOperatorError
from domain.log import Event
from domain.setup.scope import Scope
from domain.setup.settings import CACHES, WORKSPACE_CAP
from domain.tasks import events as e
from domain.tasks.fold import TASK
from domain.tasks.state import NAMED_PATHS, Candidate, Task
from domain.tasks.steps import Step, Verify
from processes import furnishing
from processes.tasks.tidy_job import retire_branch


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
            yield await self._candidate(tip)

    async def inspect(self) -> Event:
        if conflicts := await self._settle(self.task.attempt.conflicts):
            return conflicts
        return await self._candidate(self.task.begun.based_on)

    async def undo(self, merge: str) -> Event:
        site = self.task.begun
        await self._worktree.restore(site.based_on, site.based_on)
        if await self._worktree.revert(merge, f"{self.task.title}\n\nThis reverts the merge {merge}."):
            await self._caught_up()
            return await self._candidate(site.based_on)
        return e.RevertConflicted()

    async def merge_in(self, commit: str) -> Event:
        if not self._worktree.merging:
            await catch_up(self._worktree, commit, commit, by_merge=True)
        return await self.inspect()

    async def set_up(self, env: dict[str, str], folder: Folder, name: str) -> Event:
        assert self.task.attempt.plan.setup
        return e.Furnished(await furnishing.set_up(self._worktree, self.task.attempt.plan.setup, env, folder, name))

    async def undo_checks(self) -> None:
        candidate = self.task.attempt.taken
        await self._worktree.restore(candidate.head, candidate.tree)

    async def recover(self, step: Step) -> None:
        if (held := self._held) and held.intact:
            held.unlock()
            if step == Verify(0):
                await self.undo_checks()

    async def deliver(self) -> AsyncIterator[Event]:
        candidate = self.task.attempt.taken
        head = candidate.head
        if candidate.uncommitted:
            head = await self.repository.require(self.task.begun.branch)
            if head == candidate.head:
                message = f"{self.task.title}\n\nLeft uncommitted by the agent of Task {self.task.id}."
                head = await self._worktree.commit_snapshot(candidate.tree, message)
            yield e.LeftoversCommitted(head)
        if held := self._held:
            await self.pool.release(held, self._owner, head, keep_idle=self.scope[WORKSPACE_CAP])
        yield e.WorktreeReleased()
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
        # An earlier Attempt may have stopped half way through its conflicts.
        earlier = self.task.attempts[-2].conflicts if len(self.task.attempts) > 1 and not by_merge else ()
        if conflicts := await settle(self._worktree, earlier):
            yield conflicts
            return
        await self._worktree.unpack()
        yield await catch_up(self._worktree, tip, site.based_on, by_merge=by_merge or self.task.epic is not None)
        if conflicts := await settle(self._worktree, ()):
            yield conflicts
        else:
            await self._caught_up()

    async def _caught_up(self) -> None:
        await self._worktree.unpack()
        await furnishing.stock(self._worktree, self.scope, pristine=False)

    async def _settle(self, known: tuple[str, ...]) -> Event | None:
        if (conflicts := await settle(self._worktree, known)) is None and known:
            await self._caught_up()
        return conflicts

    async def _candidate(self, based_on: str) -> Event:
        worktree, repository, branch = self._worktree, self.repository, self.task.begun.branch
        found = await worktree.status()
        if found.branch != branch:
            await self._return_to(branch, found.head)
        committed = await repository.tree_of(found.head)
        tree = await worktree.snapshot() if found.changes else committed
        uncommitted = tuple(found.paths[:NAMED_PATHS]) if tree != committed else ()
        tip = await repository.require(self.task.attempt.plan.base)
        has_work = bool(uncommitted) or not await repository.contains(tip, found.head)
        changed = has_work and (bool(self.task.merges_in) or tree != await repository.tree_of(based_on))
        return e.CandidateTaken(Candidate(based_on, found.head, tree, changed, uncommitted))

    async def _return_to(self, branch: str, head: str) -> None:
        """Agents like to make a branch of their own. Their work is the Task's all the same."""
        if (tip := await self.repository.tip(branch)) and not await self.repository.contains(head, tip):
            raise NeedsOperatorError(f"The agent left {branch} in {self.path}. Switch back to it there.")
        await self._worktree.git("switch", "--quiet", "--force-create", branch)

    async def _free_branch(self, tip: str) -> str:
        """A branch of this name may be left from another instance. One that holds work is never taken over."""
        for number in count(1):
            branch = f"harmonic/task-{self.task.id}" + (f"-{number}" if number > 1 else "")
            taken = await self.repository.tip(branch)
            if not taken or (
                await self.repository.contains(tip, taken) and not await self.repository.checkout_of(branch)
            ):
                break
        return branch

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
