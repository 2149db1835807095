"""Keeping each Epic in line with its Members, and its branch in step with its base."""

from collections import defaultdict
from collections.abc import Sequence

from adapters.git.merge import ConflictError, build_merge
from adapters.git.publish import Target
from adapters.git.repository import Repository
from domain.errors import NeedsOperatorError, WorkFailedError
from domain.log import Entry, Origin
from domain.setup.settings import CACHES, HARNESS, MODEL
from domain.tasks import epics, routing
from domain.tasks import events as e
from domain.tasks.fold import TASK
from domain.tasks.state import Task
from processes.forges.origin import fetch_base
from processes.journal import Journal, Unit, Work
from processes.surroundings import Surroundings
from projections import board
from projections.views import Views

ORIGIN = Origin("epics")
_OF_MEMBERS = (
    e.EpicJoined,
    e.TaskQueued,
    e.TaskCancelled,
    e.TaskRetried,
    e.TaskDone,
    e.TicketWithdrawn,
    e.TicketReopened,
)


class Muster:
    name = "epics"

    def __init__(self, journal: Journal, views: Views) -> None:
        self._journal, self._views = journal, views

    def wants(self, entry: Entry) -> bool:
        return isinstance(entry.event, _OF_MEMBERS)

    async def react(self, entries: list[Entry]) -> Unit[object] | None:
        touched: dict[int, set[int]] = defaultdict(set)
        waiting: list[tuple[int, int]] = []
        for entry in entries:
            task = await self._journal.load(TASK, entry.key)
            if isinstance(entry.event, e.EpicJoined) and task.member_of and not task.ticket:
                async with self._views.read() as db:
                    waiting += [(other, task.member_of) for other in await board.blocked_by(db, task.id)]
            for epic in filter(
                None, (task.member_of, getattr(entry.event, "left", None), task.id if task.epic else None)
            ):
                touched[epic].add(task.id)

        async def unit(work: Work) -> None:
            for epic, news in touched.items():
                await muster(work, epic, news)
            for task_id, epic in waiting:
                await _await_whole(work, task_id, epic)

        return unit if touched else None


async def muster(work: Work, epic_id: int, news: set[int]) -> None:
    if epic := (await work.load(TASK, epic_id)).epic:
        await work.decide(TASK, epic_id, epics.muster, [await work.load(TASK, id_) for id_ in news | set(epic.members)])


async def blockers_behind(work: Work, ids: Sequence[int]) -> dict[int, Sequence[int]]:
    found: dict[int, Sequence[int]] = {}
    pending = list(ids)
    while pending:
        if (task_id := pending.pop()) not in found:
            found[task_id] = (await work.load(TASK, task_id)).blockers
            pending += found[task_id]
    return found


async def _await_whole(work: Work, task_id: int, epic_id: int) -> None:
    """Unless the Epic waits for the Task, and neither could then ever start."""
    if task_id not in await blockers_behind(work, [epic_id]):
        await work.decide(TASK, task_id, epics.await_whole, epic_id)


class Branches:
    def __init__(self, journal: Journal, surroundings: Surroundings) -> None:
        self._journal, self._surroundings = journal, surroundings

    async def refresh(self, repository: Repository, epic_id: int) -> None:
        """Cut the Epic's branch if it has none, and otherwise merge into it what is new on its base."""
        branch = epics.of(await self._journal.load(TASK, epic_id)).branch
        async with self._surroundings.lock("queue", repository.common_dir, branch):
            epic = await self._journal.load(TASK, epic_id)
            scope = epic.scope(await self._journal.setup())
            await fetch_base(self._journal, self._surroundings, repository, scope, scope.base_branch)
            tip, ours = await repository.require(scope.base_branch), await repository.tip(branch)
            if epic.site is None:
                await self._cut(repository, epic, tip, ours)
            elif ours and await self._is_behind(repository, epic, tip, ours):
                await self._merge_in(repository, epic, tip, ours)

    async def _cut(self, repository: Repository, epic: Task, tip: str, ours: str | None) -> None:
        """Epic 7 and the Epic of issue 7 want the same name. The reflog tells a cut that a crash left unrecorded."""
        branch, note = epics.of(epic).branch, f"harmonic: Cut for Epic {epic.id}"
        ref = f"refs/heads/{branch}"
        if ours and (
            await repository.git("log", "-g", "-1", "--no-show-signature", "--format=%gs", ref, "--") != note
            or await repository.checkout_of(branch)
        ):
            raise NeedsOperatorError(
                f"A branch {branch} is there already, and is not this Epic's. "
                "Rename it or, if it is another Epic's, wait until that has merged."
            )
        await repository.git("update-ref", "--create-reflog", "-m", note, ref, tip, ours or "")
        await self._journal.record(ORIGIN, TASK, epic.id, [e.EpicBranchCut(branch, tip)])

    async def _is_behind(self, repository: Repository, epic: Task, tip: str, ours: str) -> bool:
        """A base whose history was rewritten is left to the Epic's own Attempt, which rebases."""
        earlier = epics.of(epic).refresh_task
        if epic.worktree or (earlier and not (await self._journal.load(TASK, earlier)).finished):
            return False
        return not await repository.contains(ours, tip) and await repository.contains(tip, epic.begun.based_on)

    async def _merge_in(self, repository: Repository, epic: Task, tip: str, ours: str) -> None:
        scope, branch = epic.scope(await self._journal.setup()), epic.begun.branch
        async with self._surroundings.pools.of(epic.workspace).borrow(repository, ours, scope[CACHES]) as worktree:
            try:
                commit = await build_merge(worktree, tip, f"Refresh {branch} from {scope.base_branch}")
            except (ConflictError, WorkFailedError) as error:
                paths = error.paths if isinstance(error, ConflictError) else ("a hook's refusal",)
                await self._journal.run(ORIGIN, lambda work: _hand_over(work, epic.id, tip, paths))
                return
        await (await Target.find(repository, branch)).publish(ours, commit)
        await self._journal.record(ORIGIN, TASK, epic.id, [e.EpicRefreshed(tip)])


async def _hand_over(work: Work, epic_id: int, tip: str, paths: tuple[str, ...]) -> None:
    number = await work.number(TASK)
    epic = await work.record(TASK, epic_id, [e.RefreshConflicted(paths, number)])
    scope = epic.scope(await work.setup())
    route = routing.applying(epic, scope)
    pins = {HARNESS.key: route.harness, MODEL.key: route.model} if route else {}
    await work.record(TASK, number, epics.refresher(epic, number, scope.base_branch, tip, paths, pins))
    await muster(work, epic_id, {number})
