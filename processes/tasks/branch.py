"""A Task's branch in its worktree: bringing the base into it, and taking the work as it stands."""

from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass

from adapters.git import furnish
from adapters.git.catch_up import catch_up, cut_short, has_markers, settle
from adapters.git.inner import stranded
from adapters.git.status import Status
from adapters.git.worktree import Worktree
from domain.errors import NeedsOperatorError, WorkFailedError
from domain.log import Event
from domain.tasks import events as e
from domain.tasks.state import NAMED_PATHS, Candidate, Task
from domain.text import listing
from processes.tasks.keeping import set_aside


@dataclass(frozen=True)
class Branch:
    worktree: Worktree
    task: Task

    async def catch_up(self, tip: str, based_on: str, *, by_merge: bool) -> AsyncIterator[Event]:
        """The last fact names the conflicts, if there are any."""
        found = await self._status()
        yield (caught_up := await catch_up(self.worktree, found, tip, based_on, by_merge=by_merge))
        if caught_up.how == "current":
            return
        await self.update_submodules()  # Or the next commit would put back the ones that the base has moved.
        if conflicts := await self.settle(()):
            yield conflicts

    async def settle(self, known: Sequence[str]) -> e.ConflictsFound | None:
        worktree = self.worktree
        if cut_short(worktree):
            await set_aside(worktree.repository, self.task, await worktree.pack(await worktree.head()))
        if conflicts := await settle(worktree, known):
            return conflicts
        if known:
            await self.update_submodules()
        await worktree.unpack()
        return None

    async def inspect(self) -> Event:
        worktree, known, based_on = self.worktree, self.task.attempt.conflicts, self.task.begun.based_on
        if (known or worktree.rebasing or worktree.merging) and (conflicts := await self.settle(known)):
            return conflicts
        if known and not await worktree.repository.contains(await worktree.head(), based_on):  # It was aborted.
            *_, last = [fact async for fact in self.catch_up(based_on, based_on, by_merge=True)]
            if isinstance(last, e.ConflictsFound):
                return e.ConflictsFound(last.paths, fresh=False)
        return await self.take(based_on)

    async def take(self, based_on: str) -> Event:
        worktree, repository, found = self.worktree, self.worktree.repository, await self._status()
        # The agent's own cherry-pick, revert or stash may have conflicted.
        if marked := [one.path for one in found.changes if one.conflicted and has_markers(worktree.path / one.path)]:
            return e.ConflictsFound(tuple(marked), fresh=not self.task.attempt.conflicts)
        await self._refuse_stranded(found, based_on)
        committed = await repository.tree_of(found.head)
        tree = await worktree.snapshot() if found.changes else committed
        uncommitted = tuple(found.paths[:NAMED_PATHS]) if tree != committed else ()
        tip = await repository.require(self.task.attempt.plan.base)
        has_work = bool(uncommitted) or not await repository.contains(tip, found.head)
        changed = has_work and (bool(self.task.merges_in) or tree != await repository.tree_of(based_on))
        return e.CandidateTaken(Candidate(based_on, found.head, tree, changed, uncommitted))

    async def update_submodules(self) -> None:
        await furnish.check_out_submodules(self.worktree.git, self.worktree.repository.common_dir, pristine=False)

    async def _refuse_stranded(self, found: Status, based_on: str) -> None:
        inside = await stranded(self.worktree, found, based_on)
        if inside.repositories:
            raise WorkFailedError(
                f"{listing(inside.repositories)} is a git repository of its own, so its files cannot be merged. "
                "Remove its .git and add the files, make it a submodule, or delete it."
            )
        if inside.submodules:
            raise NeedsOperatorError(
                f"The submodule {listing(inside.submodules)} has changes that exist only in {self.worktree.path}, "
                "and a merge cannot carry those. Commit and push them there, or undo them."
            )

    async def _status(self) -> Status:
        """Agents like to make a branch of their own. Their work is the Task's all the same."""
        worktree, branch, found = self.worktree, self.task.begun.branch, await self.worktree.status()
        if found.branch != branch:
            tip = await worktree.repository.tip(branch)
            if tip and not await worktree.repository.contains(found.head, tip):
                raise NeedsOperatorError(f"The agent left {branch} in {worktree.path}. Switch back to it there.")
            await worktree.git("switch", "--quiet", "--force-create", branch)
        return found
