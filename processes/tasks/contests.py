"""Best of N: make the entrants, see them to their end, and hand the winner's work to the parent."""

from domain.log import Entry
from domain.tasks import attempts, contests
from domain.tasks import events as e
from domain.tasks.fold import TASK
from domain.tasks.state import Task
from processes.journal import Journal, Unit, Work

_OF_PARENTS = (e.ContestOpened, e.WinnerChosen)
_ENDINGS = (e.EntryFinished, e.TaskEscalated, e.TaskCancelled, e.TaskDone)


class Contests:
    name = "contests"

    def __init__(self, journal: Journal) -> None:
        self._journal = journal

    def wants(self, entry: Entry) -> bool:
        return isinstance(entry.event, _OF_PARENTS + _ENDINGS)

    async def react(self, entries: list[Entry]) -> Unit[object] | None:
        tasks = [await self._journal.load(TASK, entry.key) for entry in entries]
        if not (ours := [entry for entry, task in zip(entries, tasks, strict=True) if task.parent or task.contest]):
            return None

        async def unit(work: Work) -> None:
            for entry in ours:
                work.because(entry.position)
                await _follow(work, await work.load(TASK, entry.key), entry)

        return unit


async def _follow(work: Work, task: Task, entry: Entry) -> None:
    match entry.event:
        case e.ContestOpened(pairs=pairs) if contests.is_open(task) and not (task.contest and task.contest.entrants):
            await _withdraw_all(work, task)
            numbers = [await work.number(TASK) for _ in pairs]
            for number, pair in zip(numbers, pairs, strict=True):
                await work.record(TASK, number, contests.entrant(task, number, pair))
            await work.record(TASK, task.id, [e.EntrantsNamed(tuple(numbers))])
        case e.WinnerChosen(entrant=number):
            if adoption := contests.adopt(task, await work.load(TASK, number)):
                await work.record(TASK, task.id, adoption)
                await work.decide(TASK, task.id, attempts.conclude, reviewed=task.attempt.accepted)
                await work.record(TASK, number, [e.WorkHandedOver()])
            await _withdraw_all(work, task)
        case _ if task.parent:
            parent = await work.load(TASK, task.parent)
            entrants = [await work.load(TASK, number) for number in (parent.contest.entrants if parent.contest else ())]
            await work.decide(TASK, parent.id, contests.close_if_settled, entrants)
        case e.TaskCancelled() if task.finished:
            await _withdraw_all(work, task)


async def _withdraw_all(work: Work, parent: Task) -> None:
    for number in parent.entrants:
        await work.decide(TASK, number, contests.withdraw)
