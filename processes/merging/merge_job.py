"""The merge queue: one for each repository and base. Each waiting Task has a job, and the job whose turn it
is takes the others along."""

import logging

from adapters.children import MARK
from adapters.store.jobs import Job
from domain.errors import HarmonicError, UnavailableError
from domain.tasks import events as e
from domain.tasks import merging
from domain.tasks.fold import TASK
from domain.tasks.state import Hold, State, Task
from domain.text import one_line
from processes.journal import Journal
from processes.merging.clerk import Clerk
from processes.merging.landing import Landing
from processes.surroundings import Surroundings
from projections import board
from projections.views import Views

logger = logging.getLogger(__name__)

_LOOK_AGAIN_SECONDS = 3
_TRY_AGAIN_SECONDS = 60
"""After a fault, since a new try may run all the checks."""


class MergeJob:
    def __init__(self, journal: Journal, views: Views, surroundings: Surroundings) -> None:
        self._journal, self._views, self._surroundings = journal, views, surroundings
        self._clerk = Clerk(journal, surroundings)
        self.job = Job("merge", self.run)
        journal.on(e.MergeQueued, self.job, lambda task_id, _: {"task_id": task_id})

    async def run(self, task_id: int, tries: int) -> float | None:
        task, longest = await self._journal.load(TASK, task_id), _LOOK_AGAIN_SECONDS
        if task.state is not State.MERGING:
            return None
        try:
            await self._take_turn(task)
        except (UnavailableError, OSError) as error:
            longest = _TRY_AGAIN_SECONDS
            why = Hold(f"{one_line(str(error)).rstrip('.')}. The merge is tried again by itself.")
            await self._clerk.decide([task], merging.hold, why)
        except HarmonicError as error:
            await self._clerk.decide([task], merging.escalate, str(error))
        except Exception as error:
            logger.exception("Task %d: the merge failed", task_id)
            reason = f"Harmonic failed ({type(error).__name__}). The service's log has more."
            await self._clerk.decide([task], merging.escalate, reason)
        return min(0.25 * (tries + 1), longest) if await self._clerk.still_queued(task) else None

    async def _take_turn(self, queued: Task) -> None:
        repository = await self._surroundings.repository(queued.scope(await self._journal.setup()))
        async with self._surroundings.lock("queue", repository.common_dir, queued.attempt.plan.base):
            task = await self._journal.load(TASK, queued.id)
            if merging.still_queued(task, queued):
                landing = Landing(self._clerk, repository, task, {MARK: self._surroundings.mark(f"merge-{task.id}")})
                await landing.land([task, *await self._behind(task)])

    async def _behind(self, first: Task) -> list[Task]:
        if first.hold:
            return []
        async with self._views.read() as db:
            waiting = await board.merging(db, first.workspace, first.attempt.plan.base, merging.BATCH)
        others = [await self._journal.load(TASK, task_id) for task_id in waiting if task_id != first.id]
        return [task for task in others if task.state is State.MERGING][: merging.BATCH - 1]
