"""When a Task ends, take away what Harmonic made for it, and keep under a ref whatever was not merged."""

from collections.abc import AsyncIterator

from adapters.git.inner import stranded
from adapters.git.pool import Pool
from adapters.git.repository import Repository
from adapters.git.worktree import Worktree
from adapters.store.jobs import Job
from domain.log import Event, Origin
from domain.tasks import events as e
from domain.tasks.fold import TASK
from domain.tasks.state import Task
from processes.journal import Journal
from processes.surroundings import Surroundings
from processes.tasks.keeping import newly_aside, retire_branch, set_aside


class TidyJob:
    def __init__(self, journal: Journal, surroundings: Surroundings) -> None:
        self._journal, self._surroundings = journal, surroundings
        self.job = Job("tidy", self.run)
        for ending in (e.TaskCancelled, e.TicketEnded):
            journal.on(ending, self.job, lambda task_id, _: {"task_id": task_id})

    async def run(self, task_id: int, tries: int) -> None:
        async with self._surroundings.lock("task", task_id):
            task = await self._journal.load(TASK, task_id)
            if not task.finished or not (task.attempts or task.site):
                return
            facts: list[Event] = []
            if files := await self._surroundings.archive.of(task.workspace, task.id).seal(task.files):
                facts.append(e.FilesArchived(files))
            if not task.attempts or task.attempt.plan.isolation == "worktree":
                repository = await self._surroundings.repository(task.scope(await self._journal.setup()))
                facts += [
                    fact async for fact in _put_away(repository, self._surroundings.pools.of(task.workspace), task)
                ]
            await self._journal.record(Origin("harmonic"), TASK, task_id, facts)


async def _put_away(repository: Repository, pool: Pool, task: Task) -> AsyncIterator[Event]:
    await pool.free_branches(repository)
    if worktree := pool.held(repository, TASK.stream(task.id)):
        if not await _save(worktree, task):
            yield e.WorkKept(str(worktree.path))
            return
        await pool.discard(worktree, TASK.stream(task.id))
    if task.worktree:
        yield e.WorktreeReleased()
    for fact in await newly_aside(repository, task):
        yield fact
    if task.site and not task.attempts:  # An Epic that never got as far as its own Attempt.
        yield e.WorkKept(f"refs/heads/{task.site.branch}")
    elif task.site:
        yield await retire_branch(repository, task.site.branch, task.attempt.plan.base)


async def _save(worktree: Worktree, task: Task) -> bool:
    """Whether everything in the worktree is now held by a ref."""
    if not worktree.intact:
        return False
    worktree.unlock()
    found = await worktree.status()
    if await stranded(worktree, found, task.site.based_on if task.site else found.head):
        return False
    commit = await worktree.pack(found.head) if found.changes else found.head
    if task.site and found.branch == task.site.branch and not worktree.merging:
        await worktree.git("reset", "--quiet", commit, "--")
    elif task.site:
        await set_aside(worktree.repository, task, commit)
    return True
