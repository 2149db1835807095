"""Telling the tracker: a claim when work starts, a release when it stops, a comment and a close when it merges."""

from contextlib import AbstractAsyncContextManager, nullcontext

from adapters.store.jobs import Job
from domain.errors import HarmonicError, NeedsOperatorError
from domain.log import Entry
from domain.setup.scope import Scope
from domain.tasks import events as e
from domain.tasks.fold import TASK
from domain.tasks.state import State, Task
from domain.trackers import marks
from domain.trackers.settings import ENABLED
from processes.journal import Journal, Unit, Work
from processes.surroundings import Surroundings
from processes.trackers.lookups import tracker_of
from processes.trackers.mirror import ORIGIN

_TURNING_POINTS = (e.TicketVouched, e.TaskEscalated, e.TaskCancelled, e.TaskDone, e.TicketWithdrawn)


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
        task = await self._journal.load(TASK, task_id)
        if task.workspace not in (await self._journal.setup()).workspaces:
            return None
        try:
            async with await self._turn_at_the_base(task), self._surroundings.lock("tracker", task.workspace):
                task = await self._journal.load(TASK, task_id)
                if mark := await self._settle(task):
                    await self._journal.record(ORIGIN, TASK, task_id, [e.TicketMarked(mark)])
        except HarmonicError as error:
            if not task.ticket_problem:
                await self._journal.record(ORIGIN, TASK, task_id, [e.TicketWriteFailed(str(error))])
            return min(2.0 ** min(tries, 10), 300)
        return None

    async def _turn_at_the_base(self, task: Task) -> AbstractAsyncContextManager[object]:
        """Closing a ticket that is a file may commit, which would pass for a running direct Task's work,
        or waste the checks of a merge."""
        setup = await self._journal.setup()
        if not (task.finished and task.ticket and task.ticket.source.startswith("local-markdown:")):
            return nullcontext()
        scope = Scope(setup, task.workspace)
        checkout = self._surroundings.lock("checkout", scope.workspace.path)
        if task.isolation == "direct" or checkout.locked():
            return checkout
        return self._surroundings.lock(
            "queue", (await self._surroundings.repository(scope)).common_dir, scope.base_branch
        )

    async def _settle(self, task: Task) -> marks.Mark | None:
        assert task.ticket
        setup, ref = await self._journal.setup(), task.ticket.ref
        moot: marks.Mark | None = None
        if task.ticket_problem:  # A write that failed, and is no longer owed, must not go on being shown.
            moot = (task.ticket_mark or "released") if task.ticket.open else "closed"
        if (owed := marks.owed(task)) is None:
            return moot
        mark, comment = owed
        if task.state is State.DONE and not task.scope(setup)[ENABLED]:
            raise NeedsOperatorError(f"The tracker is off. Turn {ENABLED.key} on.")
        if (resolved := await tracker_of(self._surroundings, task, setup)) is None:
            return moot
        if comment:
            await resolved.tracker.comment(ref, comment, f"{setup.instance_id}-{task.id}-{len(task.attempts)}")
        if mark == "closed":
            await resolved.tracker.close(ref, done=not task.closed)
        else:
            await (resolved.tracker.claim if mark == "claimed" else resolved.tracker.release)(ref)
        return mark
