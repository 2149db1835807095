"""The merge queue: one for each repository and base. Each waiting Task has a job, and the job whose turn it
is takes the others along."""

from adapters.children import MARK
from adapters.store.jobs import Job
from domain.errors import HarmonicError
from domain.log import Origin
from domain.tasks import events as e
from domain.tasks import merging
from domain.tasks.fold import TASK
from domain.tasks.state import State, Task
from processes.journal import Journal
from processes.merging.landing import Landing
from processes.surroundings import Surroundings
from projections import board
from projections.views import Views


class MergeJob:
    def __init__(self, journal: Journal, views: Views, surroundings: Surroundings) -> None:
        self._journal, self._views, self._surroundings = journal, views, surroundings
        self.job = Job("merge", self.run)
        journal.on(e.MergeQueued, self.job, lambda task_id, _: {"task_id": task_id})

    async def run(self, task_id: int, tries: int) -> float | None:
        try:
            await self._take_turn(task_id)
        except HarmonicError as error:
            reason = str(error)
            await self._journal.run(Origin("merge-queue"), lambda w: w.decide(TASK, task_id, merging.escalate, reason))
        still_waiting = (await self._journal.load(TASK, task_id)).state is State.MERGING
        return min(0.25 * (tries + 1), 3) if still_waiting else None

    async def _take_turn(self, task_id: int) -> None:
        task = await self._journal.load(TASK, task_id)
        if task.state is not State.MERGING:
            return
        scope, base = task.scope(await self._journal.setup()), task.attempt.plan.base
        mark = self._surroundings.mark(f"merge-{task_id}")
        repository = await self._surroundings.repository(scope)
        async with self._surroundings.lock("queue", repository.common_dir, base):
            task = await self._journal.load(TASK, task_id)
            if task.state is State.MERGING and task.attempt.plan.base == base:
                landing = Landing(self._journal, self._surroundings, repository, task, {MARK: mark})
                await landing.land([task, *await self._behind(task)])

    async def _behind(self, first: Task) -> list[Task]:
        if first.hold:
            return []
        async with self._views.read() as db:
            waiting = await board.merging(db, first.workspace, first.attempt.plan.base, merging.BATCH)
        others = [await self._journal.load(TASK, task_id) for task_id in waiting if task_id != first.id]
        return [task for task in others if task.state is State.MERGING][: merging.BATCH - 1]
