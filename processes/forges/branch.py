"""A proposed Task's branch, here and on origin."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from typing import Concatenate

from adapters.forges.history import has, has_changes
from adapters.forges.remote import Remote
from adapters.git.repository import Repository
from domain.errors import NeedsOperatorError
from domain.log import Event, Events
from domain.tasks import events as e
from domain.tasks import proposals
from domain.tasks.fold import TASK
from domain.tasks.state import Task
from processes.forges.origin import ORIGIN
from processes.journal import Journal, P
from processes.tasks.keeping import retire_branch


@dataclass
class Branch:
    """`head` is the work that passed. `task` is as of the last decision."""

    journal: Journal
    repository: Repository
    task: Task
    head: str

    @cached_property
    def remote(self) -> Remote:
        return Remote(self.repository)

    @cached_property
    def base(self) -> str:
        return self.task.attempt.plan.base

    async def decide(self, rule: Callable[Concatenate[Task, P], Events], *a: P.args, **k: P.kwargs) -> None:
        self.task = await self.journal.run(ORIGIN, lambda work: work.decide(TASK, self.task.id, rule, *a, **k))

    async def push(self) -> None:
        """What is on origin is replaced only if it is all Harmonic's own, or all in the new head."""
        await self._refuse_unpushed_base()
        before = self.task.pull_request
        name = before.branch if before else await self._free_name()
        there = await self.remote.fetch(name)
        if there and not await self.repository.contains(self.head, there):
            theirs = there if there not in proposals.own_heads(self.task) else before and before.theirs
            if theirs and await has(self.repository, there, theirs) and not await self._has(theirs):
                await self.decide(proposals.others_pushed, theirs)
                await self.decide(proposals.in_the_way, self.head, theirs)
                return
        elif there and there not in proposals.own_heads(self.task):
            await self.decide(proposals.others_pushed, there)
        if there != self.head:
            await self.remote.replace(self.head, name, there)
        await self.decide(proposals.pushed, name, self.head)

    async def outdates(self, commit: str) -> bool:
        """Whether `commit` is from before the work as it is now."""
        return commit != self.head and (commit in proposals.own_heads(self.task) or await self._has(commit))

    async def take_in_theirs(self) -> None:
        """Start the next Attempt from what others added. It is a merge, so that no rebase rewrites their commits."""
        pushed, name, repository = self.task.pull_request, self.task.begun.branch, self.repository
        if pushed and pushed.theirs and await self._untouched() and await repository.contains(pushed.theirs, self.head):
            parents, message = ("-p", self.head, "-p", pushed.theirs), f"Merge what was pushed to {pushed.branch}"
            merge = await repository.git("commit-tree", f"{pushed.theirs}^{{tree}}", *parents, "-m", message)
            await repository.git("update-ref", f"refs/heads/{name}", merge, self.head)

    async def retire(self, merge_commit: str) -> Event:
        """After a squash or a rebase, the base has the changes and not the commits."""
        name = self.task.begun.branch
        if await self._untouched() and await has_changes(self.repository, merge_commit, self.head):
            await self.repository.delete_branch(name, self.head)
            return e.BranchDeleted(name)
        return await retire_branch(self.repository, name, self.base)

    async def _has(self, commit: str) -> bool:
        return await has(self.repository, self.head, commit)

    async def _untouched(self) -> bool:
        name = self.task.begun.branch
        return await self.repository.tip(name) == self.head and not await self.repository.checkout_of(name)

    async def _free_name(self) -> str:
        """Another clone's Harmonic numbers its Tasks from 1 too."""
        for number in count(1):
            name = self.task.begun.branch + (f"-{number}" if number > 1 else "")
            if await self.remote.tip(name) in (None, *proposals.own_heads(self.task)):
                break
        return name

    async def _refuse_unpushed_base(self) -> None:
        tip = await self.remote.fetch(self.base)
        if not (tip and await has(self.repository, tip, self.task.begun.based_on)):
            raise NeedsOperatorError(
                f"The work is built on commits of {self.base} that origin lacks, and pushing it would publish them. "
                f"Push {self.base}, or take them off it and reject the Task."
            )
