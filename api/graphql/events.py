"""The log: finding events, following their causes, and following it live."""

from collections.abc import AsyncGenerator, Awaitable, Callable, Sequence
from datetime import datetime
from typing import Annotated

import strawberry
from strawberry.dataloader import DataLoader

from api import events
from api.backend import Backend
from api.graphql.attempts import TimelineRow
from api.graphql.context import Connection, Info, Json, Position, connection
from domain.log import Entry
from domain.tasks.fold import TASK
from projections import columns, timeline
from projections import events as index
from projections.events import Filter, task_of
from projections.projection import MAX_PAGE, Slice, cursor, page_size

Types = Annotated[
    list[str] | None, strawberry.argument(description="Any of these, such as task.done, or a family such as merge.*.")
]
_Teller = Callable[[tuple[int, int]], Awaitable[TimelineRow | None]]


@strawberry.type(description="Something that happened, in its place in the log.")
class Event:
    entry: strawberry.Private[Entry]
    tell: strawberry.Private[_Teller]
    position: Position
    type: str
    at: datetime
    actor: str
    cause: Position | None = strawberry.field(description="The event that led to this one. A request has none.")
    correlation: str = strawberry.field(description="Shared by everything that was done for one request.")
    task_id: int | None

    @strawberry.field
    def data(self) -> Json:
        return Json(events.data_of(self.entry))

    @strawberry.field(description="Its row on its Task's timeline, in words. Bookkeeping has none.")
    async def row(self) -> TimelineRow | None:
        return await self.tell((self.task_id, self.position)) if self.task_id else None

    @classmethod
    def of(cls, entry: Entry, tell: _Teller) -> "Event":
        return cls(
            entry=entry,
            tell=tell,
            position=Position(entry.position),
            type=entry.event.topic(),
            at=entry.at,
            actor=entry.actor,
            cause=Position(entry.cause) if entry.cause else None,
            correlation=entry.correlation,
            task_id=task_of(entry),
        )


def _teller(backend: Backend) -> _Teller:
    """Looks up a whole page's rows at once, and only if they are asked for."""

    async def look_up(places: list[tuple[int, int]]) -> list[TimelineRow | None]:
        async with backend.views.read() as db:
            found = await timeline.at(db, places)
        return [TimelineRow.of(found[position]) if position in found else None for _, position in places]

    return DataLoader(look_up, cache=False).load


def _connection(backend: Backend, entries: Sequence[Entry], first: int, after: str | None) -> Connection[Event]:
    tell, found = _teller(backend), Slice.of(((entry.position, entry) for entry in entries), first)
    return connection(found, after, lambda entry: Event.of(entry, tell))


async def _find(
    backend: Backend, wanted: Filter, after: int, through: int, limit: int, *, newest_first: bool = False
) -> list[Entry]:
    if not (wanted.conditions() or newest_first):
        return [entry for entry in await backend.log.read(after, limit) if entry.position <= through]
    async with backend.views.read() as db:
        positions = await index.positions(db, wanted, after, through, limit, newest_first=newest_first)
    return await backend.log.at(positions)


@strawberry.type
class Query:
    @strawberry.field(description="The head of the log.")
    def position(self, info: Info) -> Position:
        return Position(info.context.backend.log.head)

    @strawberry.field(description="The head of the log at a time, for `asOf`. It is 0 before the first event.")
    async def position_at(self, info: Info, time: datetime) -> Position:
        async with info.context.backend.views.read() as db:
            return Position(await index.position_at(db, time))

    @strawberry.field(description="The events that pass every filter given. An event's cursor is its position.")
    async def events(
        self,
        info: Info,
        first: int = 100,
        after: str | None = None,
        task_id: int | None = None,
        types: Types = None,
        actor: str | None = None,
        correlation: str | None = None,
        since: datetime | None = None,
        until: datetime | None = None,
        newest_first: bool = False,
    ) -> Connection[Event]:
        backend, wanted = info.context.backend, Filter(task_id, types, actor, correlation, since, until)
        start, head = cursor(after), backend.log.head
        low, high = (0, head if start is None else min(head, start - 1)) if newest_first else (start or 0, head)
        entries = await _find(backend, wanted, low, high, page_size(first) + 1, newest_first=newest_first)
        return _connection(backend, entries, first, after)

    @strawberry.field(description="The event that put a Task in its present state, then its cause, and so on back.")
    async def why(self, info: Info, task_id: int, first: int = 100, after: str | None = None) -> Connection[Event]:
        backend = info.context.backend
        await backend.journal.load(TASK, task_id)
        async with backend.views.read() as db:
            if (start := cursor(after)) is None:
                _, start = (await columns.states_at(db, [task_id], backend.log.head))[task_id]
            chain = await index.causes(db, start, page_size(first) + 2)
        return _connection(backend, await backend.log.at(chain if after is None else chain[1:]), first, after)


@strawberry.type
class Subscription:
    @strawberry.subscription(description="Every event after a position, or from now on. None is missed or repeated.")
    async def events(
        self,
        info: Info,
        after: Position | None = None,
        task_id: int | None = None,
        types: Types = None,
        actor: str | None = None,
        correlation: str | None = None,
    ) -> AsyncGenerator[Event, None]:
        backend, wanted = info.context.backend, Filter(task_id, types, actor, correlation)
        reached, tell = events.start_after(backend.log, after), _teller(backend)
        while True:
            head = backend.log.head
            page = await _find(backend, wanted, reached, head, MAX_PAGE)
            for entry in page:
                yield Event.of(entry, tell)
            reached = page[-1].position if len(page) == MAX_PAGE else head
            await backend.log.wait(reached)
