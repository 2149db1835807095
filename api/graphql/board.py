"""Reading Tasks: one, a list, or the board."""

from collections.abc import AsyncGenerator

import strawberry

from api.graphql.attempts import TimelineRow
from api.graphql.context import Connection, Info, Position, connection
from api.graphql.task import Around, Task
from domain.setup.scope import Scope
from domain.setup.state import Setup
from domain.tasks import state
from domain.tasks.fold import TASK
from domain.tasks.state import State
from projections import board, tasks, timeline
from projections.projection import MAX_PAGE, Database, Slice


async def _page(db: Database, found: Slice[state.Task], after: str | None, setup: Setup) -> Connection[Task]:
    around = await Around.read(db, [task for _, task in found.edges])
    return connection(found, after, lambda task: Task.of(task, setup, around))


@strawberry.type
class Column:
    workspace: strawberry.Private[str | None]
    setup: strawberry.Private[Setup]
    state: State
    count: int

    @strawberry.field(description="Finished Tasks come newest first, and the others in the order they arrived.")
    async def tasks(self, info: Info, first: int | None = 50, after: str | None = None) -> Connection[Task]:
        if not self.count:
            return connection(Slice[Task]([], more=False), after, lambda task: task)
        async with info.context.backend.views.read() as db:
            found = await board.column(db, self.workspace, self.state, 50 if first is None else first, after)
            return await _page(db, found, after, self.setup)


@strawberry.type
class Board:
    columns: list[Column]


@strawberry.type
class Query:
    @strawberry.field(description="Null if there is no such Task, or it was deleted.")
    async def task(self, info: Info, id: int) -> Task | None:
        backend = info.context.backend
        async with backend.views.read() as db:
            task = (await tasks.by_id(db, [id])).get(id)
        return Task.of(task, await backend.journal.setup()) if task and not task.deleted else None

    @strawberry.field(description="Tasks by id, of one Workspace or of all.")
    async def tasks(
        self,
        info: Info,
        workspace: str | None = None,
        states: list[State] | None = None,
        first: int = 100,
        after: str | None = None,
    ) -> Connection[Task]:
        backend = info.context.backend
        async with backend.views.read() as db:
            setup = Scope(await backend.journal.setup(), workspace).setup
            return await _page(db, await board.listed(db, workspace, states, first, after), after, setup)

    @strawberry.field
    async def board(self, info: Info, workspace: str) -> Board:
        backend = info.context.backend
        setup = Scope(await backend.journal.setup(), workspace).setup
        async with backend.views.read() as db:
            counts = await board.counts(db, workspace)
        return Board(columns=[Column(workspace=workspace, setup=setup, state=s, count=n) for s, n in counts.items()])


@strawberry.type
class Subscription:
    @strawberry.subscription(description="A Task's timeline from a position, or from its start, and then live.")
    async def timeline(
        self, info: Info, task_id: int, after: Position | None = None
    ) -> AsyncGenerator[TimelineRow, None]:
        backend, reached = info.context.backend, str(after or 0)
        while True:
            seen = await backend.journal.load(TASK, task_id)
            async with backend.views.read() as db:
                rows = await timeline.of(db, task_id, MAX_PAGE, reached)
            for reached, row in rows.edges:  # noqa: B007 - the last cursor is where the next page starts
                yield TimelineRow.of(row)
            if not rows.more:
                await backend.journal.until(TASK, task_id, seen.__ne__)
