"""The Auto-Runner. Nothing else gives a Task a slot, so the limits cannot be raced past."""

from domain.log import Entry
from domain.setup.scope import Installed, Scope
from domain.setup.settings import HARNESS, ISOLATION, WORKSPACE_CAP
from domain.setup.state import SettingChanged, SettingReset, Setup, SuspensionLifted
from domain.tasks import causes, scheduling, starting
from domain.tasks import events as e
from domain.tasks.fold import TASK
from domain.tasks.scheduling import Contender, Load
from processes.journal import Journal, Unit, Work
from projections import board
from projections.projection import Database
from projections.views import Views

_MAY_BE_READY = (
    e.TaskQueued,
    e.TaskEdited,
    e.RunRequested,
    e.TaskRetried,
    e.TaskParked,
    e.TaskResumed,
    e.TaskRejected,
    SettingChanged,
    SettingReset,
    SuspensionLifted,
)
_FREES_A_SLOT = (
    e.AttemptFailed,
    e.MergeQueued,
    e.TaskDone,
    e.TaskEscalated,
    e.TaskCancelled,
    e.TaskPaused,
    e.ReviewRequested,
    e.ContestOpened,
    e.EntryFinished,
    e.ProposalOrdered,
)


class AutoRunner:
    name = "auto-runner"

    def __init__(self, journal: Journal, views: Views, installed: Installed) -> None:
        self._journal, self._views, self._installed = journal, views, installed

    def wants(self, entry: Entry) -> bool:
        if isinstance(entry.event, e.TaskCreated):
            return not entry.event.draft
        return isinstance(entry.event, _MAY_BE_READY + _FREES_A_SLOT)

    async def react(self, entries: list[Entry]) -> Unit[object] | None:
        setup = await self._journal.setup()
        async with self._views.read() as db:
            load = await board.load(db)
            if scheduling.free_slots(setup, load) <= 0:
                return None
            contenders = [
                c for name in setup.workspaces for c in await _contenders(db, setup, load, name, self._installed)
            ]
        if not scheduling.pick(setup, load, contenders):
            return None

        # The views may have seen more than `entries`.
        recent = entries + list(filter(self.wants, await self._journal.log.read(entries[-1].position, 1000)))

        async def start(work: Work) -> None:
            latest = await work.setup()  # A setting may have changed while the views were read.
            for task_id in scheduling.pick(latest, load, (c for c in contenders if c.workspace in latest.workspaces)):
                task = await work.load(TASK, task_id)
                epic = await work.load(TASK, task.member_of) if task.member_of else None
                work.because(causes.of_start(task, recent))
                await work.decide(TASK, task_id, starting.start, epic, latest, self._installed, work.now)

        return start


async def _contenders(db: Database, setup: Setup, load: Load, workspace: str, installed: Installed) -> list[Contender]:
    scope = Scope(setup, workspace)
    room = min(scope[WORKSPACE_CAP] - load.working.get(workspace, 0), scheduling.free_slots(setup, load))
    if room <= 0:
        return []
    paused = setup.suspended("harness")
    return await board.contenders(
        db,
        workspace,
        room,
        only_by_hand=not scheduling.runs_unasked(scope),
        holder=load.holders.get(workspace),
        isolation=scope[ISOLATION],
        harness=_default_harness(scope, installed) if paused else "",
        paused=paused,
    )


def _default_harness(scope: Scope, installed: Installed) -> str:
    return scope[HARNESS] or next((name for name, harness in scope.harnesses.items() if installed(harness)), "")
