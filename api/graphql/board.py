"""Reading Tasks, now or at an earlier position: one, a list, or the board."""

from collections.abc import AsyncGenerator, Collection
from typing import Annotated

import strawberry

from api import events
from api.graphql.attempts import TimelineRow
from api.graphql.context import Connection, Info, Position, connection
from api.graphql.settings import setup_at
from api.graphql.task import Around, Priority, Task
from domain.setup.scope import Scope
from domain.setup.state import Setup
from domain.tasks import state
from domain.tasks.fold import TASK
from domain.tasks.scheduling import Load
from domain.tasks.state import State
from projections import board, columns, past, tasks, timeline
from projections.columns import Selection
from projections.events import task_of
from projections.projection import MAX_PAGE, Database, Slice

AsOf = Annotated[Position | None, strawberry.argument(description="Answer as a reader was answered at this position.")]
Search = Annotated[str | None, strawberry.argument(description="Words that the title must all hold, or #ID.")]


async def around_at(db: Database, shown: Collection[state.Task], as_of: int | None) -> Around:
    if as_of is None:
        return await Around.read(db, shown)
    if not (ready := [task for task in shown if task.state is State.READY]):
        return Around(Load({}, {}), {}, as_of)
    blockers = await columns.states_at(db, {blocker for task in ready for blocker in task.blockers}, as_of)
    still_open = {blocker: then for blocker, (then, _) in blockers.items() if then is not State.DONE}
    return Around(await columns.load_at(db, as_of), still_open, as_of)


async def _page(
    db: Database, found: Slice[state.Task], after: str | None, setup: Setup, as_of: int | None = None
) -> Connection[Task]:
    around = await around_at(db, [task for _, task in found.edges], as_of)
    return connection(found, after, lambda task: Task.of(task, setup, around))


@strawberry.type
class Column:
    shown: strawberry.Private[Selection]
    state: State
    count: int

    @strawberry.field(description="Finished Tasks come newest first, and the others in the order they arrived.")
    async def tasks(self, info: Info, first: int | None = 50, after: str | None = None) -> Connection[Task]:
        if not self.count:
            return connection(Slice[Task]([], more=False), after, lambda task: task)
        backend, shown = info.context.backend, self.shown
        async with backend.views.read() as db:
            found = await columns.column(db, backend.log, shown, self.state, 50 if first is None else first, after)
            return await _page(db, found, after, shown.setup, shown.as_of)


@strawberry.type
class Board:
    columns: list[Column]

    @classmethod
    async def of(cls, info: Info, shown: Selection) -> "Board":
        async with info.context.backend.views.read() as db:
            counts = await columns.counts(db, shown)
        return cls(columns=[Column(shown=shown, state=state, count=count) for state, count in counts.items()])


@strawberry.type
class Query:
    @strawberry.field(description="Null if there is no such Task, or it was deleted.")
    async def task(self, info: Info, id: int, as_of: AsOf = None) -> Task | None:
        backend, setup = info.context.backend, await setup_at(info, as_of)
        async with backend.views.read() as db:
            found = await (tasks.by_id(db, [id]) if as_of is None else past.folded(backend.log, TASK, [id], as_of))
            if not (task := found.get(id)) or task.deleted:
                return None
            if as_of is None:
                return Task.of(task, await backend.journal.setup())
            return Task.of(task, setup, await around_at(db, [task], as_of))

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

    @strawberry.field(description="One Workspace's board. Counts are of the Tasks that pass the filters.")
    async def board(
        self,
        info: Info,
        workspace: str,
        as_of: AsOf = None,
        search: Search = None,
        harness: str | None = None,
        priority: Priority | None = None,
    ) -> Board:
        shown = Selection(await setup_at(info, as_of), workspace, as_of, search, harness, priority and priority.value)
        return await Board.of(info, shown)

    @strawberry.field(description="The board over every Workspace.")
    async def fleet_board(
        self,
        info: Info,
        as_of: AsOf = None,
        search: Search = None,
        harness: str | None = None,
        priority: Priority | None = None,
    ) -> Board:
        shown = Selection(await setup_at(info, as_of), None, as_of, search, harness, priority and priority.value)
        return await Board.of(info, shown)


@strawberry.type
class Subscription:
    @strawberry.subscription(description="A Task's timeline from a position, or from its start, and then live.")
    async def timeline(
        self, info: Info, task_id: int, after: Position | None = None
    ) -> AsyncGenerator[TimelineRow, None]:
        backend = info.context.backend
        await backend.journal.load(TASK, task_id)
        reached = str(events.start_after(backend.log, after or 0))
        while True:
            seen = backend.log.head
            async with backend.views.read() as db:
                rows = await timeline.of(db, task_id, MAX_PAGE, reached)
            for reached, row in rows.edges:  # noqa: B007 - the last cursor is where the next page starts
                yield TimelineRow.of(row)
            if not rows.more:
                async for page in events.pages(backend.log, seen):
                    if any(task_of(entry) == task_id for entry in page):
                        break
