"""Telling the tracker: a claim when work starts, a release when it stops, a comment and a close when it merges."""

from adapters.store.jobs import Job
from domain.errors import HarmonicError
from domain.log import Entry, Event
from domain.tasks import events as e
from domain.tasks.fold import TASK
from domain.trackers import mirror
from processes.journal import Journal, Unit, Work
from processes.surroundings import Surroundings
from processes.trackers.lookups import tracker_of
from processes.trackers.mirror import ORIGIN

_TURNING_POINTS = (e.TaskStarted, e.TaskEscalated, e.TaskCancelled, e.TaskDone, e.TicketWithdrawn)


class WriteBack:
    name = "tracker-writer"

    def __init__(self, journal: Journal, surroundings: Surroundings) -> None:
        self._journal, self._surroundings = journal, surroundings
        self.job = Job("write-to-tracker", self._write)

    def wants(self, entry: Entry) -> bool:
        return isinstance(entry.event, _TURNING_POINTS)

    async def react(self, entries: list[Entry]) -> Unit[object] | None:
        keys = dict.fromkeys(entry.key for entry in entries)
        if not (owing := [task.id for key in keys if (task := await self._journal.load(TASK, key)).ticket]):
            return None

        async def unit(work: Work) -> None:
            for task_id in owing:
                work.order(self.job, task_id=task_id)

        return unit

    async def _write(self, task_id: int, tries: int) -> float | None:
        """It writes what is owed now, not what was when it was ordered, so a late try never undoes a later one."""
        workspace = (await self._journal.load(TASK, task_id)).workspace
        async with self._surroundings.lock("tracker", workspace):
            task, setup = await self._journal.load(TASK, task_id), await self._journal.setup()
            if task.ticket is None or (owed := mirror.owed(task)) is None:
                return None
            (mark, comment), ref = owed, task.ticket.ref
            outcome: Event = e.TicketMarked(mark)
            try:
                if (resolved := await tracker_of(self._surroundings, task, setup)) is None:
                    return None
                if comment:
                    key = f"{setup.instance_id}-{task.id}-{len(task.attempts)}"
                    await resolved.tracker.comment(ref, comment, key)
                if mark == "closed":
                    await resolved.tracker.close(ref, done=not task.closed)
                else:
                    await (resolved.tracker.claim if mark == "claimed" else resolved.tracker.release)(ref)
            except HarmonicError as error:
                outcome = e.TicketWriteFailed(str(error))
            failed = isinstance(outcome, e.TicketWriteFailed)
            if not (failed and task.ticket_problem):
                await self._journal.record(ORIGIN, TASK, task_id, [outcome])
            return min(2.0 ** min(tries, 10), 300) if failed else None
