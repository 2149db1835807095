"""Commands on Tasks. Each returns the id of the Task that it changed."""

from collections.abc import Callable, Sequence
from typing import Concatenate

from msgspec.structs import replace

from domain.log import Events
from domain.setup.scope import Scope
from domain.setup.settings import BASE_BRANCH
from domain.tasks import commands, contests, epics, steering
from domain.tasks.commands import Draft
from domain.tasks.events import EpicFormed
from domain.tasks.fold import TASK
from domain.tasks.state import Task
from processes.journal import P, Work
from processes.requests import Request
from processes.surroundings import Surroundings
from processes.tasks.epics import Branches, blockers_behind, muster


class TaskCommands:
    def __init__(self, surroundings: Surroundings) -> None:
        self._surroundings = surroundings

    async def decide(
        self, request: Request, task_id: int, rule: Callable[Concatenate[Task, P], Events], *a: P.args, **k: P.kwargs
    ) -> int:
        """For a rule that needs nothing but the Task."""

        async def unit(work: Work) -> int:
            return (await work.decide(TASK, task_id, rule, *a, **k)).id

        return await request.send(unit)

    async def create(self, request: Request, workspace: str, written: Draft, *, draft: bool) -> int:
        await self._require_base(Scope(await request.journal.setup(), workspace, {}), written)

        async def unit(work: Work) -> int:
            task_id, whole = await work.number(TASK), await _with_whole_epics(work, written, written.epic)
            await work.record(TASK, task_id, commands.create(task_id, await work.setup(), workspace, whole, draft))
            if written.epic is not None:
                await _join(work, task_id, written.epic)
            return task_id

        return await request.send(unit)

    async def edit(self, request: Request, task_id: int, written: Draft) -> int:
        if BASE_BRANCH.key in written.pins:
            task = await request.journal.load(TASK, task_id)
            await self._require_base(task.scope(await request.journal.setup()), written)

        async def unit(work: Work) -> int:
            whole = await _with_whole_epics(work, written, (await work.load(TASK, task_id)).member_of)
            await work.decide(TASK, task_id, commands.edit, await work.setup(), whole)
            commands.refuse_cycle(task_id, await blockers_behind(work, whole.blockers or ()))
            return task_id

        return await request.send(unit)

    async def run(self, request: Request, task_id: int) -> int:
        async def unit(work: Work) -> int:
            blockers = [await work.load(TASK, other) for other in (await work.load(TASK, task_id)).blockers]
            return (await work.decide(TASK, task_id, commands.run, blockers)).id

        return await request.send(unit)

    async def retry(
        self, request: Request, task_id: int, route: Draft, guidance: str | None, *, now: bool, keep_session: bool
    ) -> int:
        async def unit(work: Work) -> int:
            await work.decide(TASK, task_id, commands.retry, guidance, now=now, keep_session=keep_session)
            return (await work.decide(TASK, task_id, commands.edit, await work.setup(), route)).id

        return await request.send(unit)

    async def revert(self, request: Request, task_id: int) -> int:
        async def unit(work: Work) -> int:
            task, number = await work.load(TASK, task_id), await work.number(TASK)
            earlier = await work.load(TASK, task.reverted_by) if task.reverted_by else None
            await work.decide(TASK, task_id, steering.revert, number, earlier)
            return (await work.record(TASK, number, steering.reverting(task, number))).id

        return await request.send(unit)

    async def pick(self, request: Request, task_id: int, entrant: int) -> int:
        async def unit(work: Work) -> int:
            return (await work.decide(TASK, task_id, contests.pick, await work.load(TASK, entrant))).id

        return await request.send(unit)

    async def create_epic(self, request: Request, workspace: str, written: Draft, members: Sequence[int]) -> int:
        await self._require_base(Scope(await request.journal.setup(), workspace, {}), written)

        async def unit(work: Work) -> int:
            number = await work.number(TASK)
            created = commands.create(number, await work.setup(), workspace, written, draft=True)
            await work.record(TASK, number, [*created, EpicFormed(str(number), map=False)])
            for member in commands.valid_blockers(members):
                await _join(work, member, number)
            return number

        return await request.send(unit)

    async def join(self, request: Request, task_id: int, epic_id: int | None) -> int:
        await request.send(lambda work: _join(work, task_id, epic_id))
        return task_id

    async def refresh(self, request: Request, epic_id: int) -> int:
        epic = await request.journal.load(TASK, epic_id)
        if epics.of(epic) and epic.site and not epic.finished:
            repository = await self._surroundings.repository(epic.scope(await request.journal.setup()))
            await Branches(request.journal, self._surroundings).refresh(repository, epic_id)
        return epic_id

    async def _require_base(self, scope: Scope, written: Draft) -> None:
        base = scope.admit(BASE_BRANCH, written.pins.get(BASE_BRANCH.key)) or scope.base_branch
        await (await self._surroundings.repository(scope)).require(base)


async def _with_whole_epics(work: Work, written: Draft, own_epic: int | None) -> Draft:
    """A Member's work reaches the base only with its Epic, so a Task outside that Epic waits for both."""
    if not written.blockers:
        return written
    blockers = [commands.visible(await work.load(TASK, id_)) for id_ in commands.valid_blockers(written.blockers)]
    theirs = {blocker.member_of for blocker in blockers if blocker.member_of and blocker.member_of != own_epic}
    return replace(written, blockers=(*written.blockers, *theirs))


async def _join(work: Work, task_id: int, epic_id: int | None) -> None:
    before = await work.load(TASK, task_id)
    task = await work.decide(TASK, task_id, epics.join, None if epic_id is None else await work.load(TASK, epic_id))
    for epic in filter(None, (before.member_of, epic_id)):
        await muster(work, epic, {task_id})
    commands.refuse_cycle(task_id, await blockers_behind(work, task.blockers))
