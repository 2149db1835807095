"""Commands on Tasks. Each returns the id of the Task that it changed."""

from collections.abc import Callable, Sequence
from typing import Concatenate

from domain.log import Events
from domain.setup.scope import Scope
from domain.setup.settings import BASE_BRANCH
from domain.tasks import commands, contests, steering
from domain.tasks.commands import Draft
from domain.tasks.fold import TASK
from domain.tasks.state import Task
from processes.journal import P, Work
from processes.requests import Request
from processes.surroundings import Surroundings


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
            events = commands.create(task_id := await work.number(TASK), await work.setup(), workspace, written, draft)
            await _require_blockers(work, written.blockers or ())
            return (await work.record(TASK, task_id, events)).id

        return await request.send(unit)

    async def edit(self, request: Request, task_id: int, written: Draft) -> int:
        if BASE_BRANCH.key in written.pins:
            task = await request.journal.load(TASK, task_id)
            await self._require_base(task.scope(await request.journal.setup()), written)

        async def unit(work: Work) -> int:
            await work.decide(TASK, task_id, commands.edit, await work.setup(), written)
            if written.blockers:
                await _require_blockers(work, written.blockers)
                commands.refuse_cycle(task_id, await _blockers_behind(work, written.blockers))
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

    async def _require_base(self, scope: Scope, written: Draft) -> None:
        base = scope.admit(BASE_BRANCH, written.pins.get(BASE_BRANCH.key)) or scope.base_branch
        await (await self._surroundings.repository(scope)).require(base)


async def _require_blockers(work: Work, ids: Sequence[int]) -> None:
    for blocker in ids:
        commands.visible(await work.load(TASK, blocker))


async def _blockers_behind(work: Work, ids: Sequence[int]) -> dict[int, Sequence[int]]:
    found: dict[int, Sequence[int]] = {}
    pending = list(ids)
    while pending:
        if (task_id := pending.pop()) not in found:
            found[task_id] = (await work.load(TASK, task_id)).blockers
            pending += found[task_id]
    return found
