"""The log."""

from collections.abc import AsyncGenerator
from datetime import datetime

import strawberry

from api import events
from api.graphql.context import Connection, Info, Json, Position, connection
from domain.log import Entry
from projections.projection import Slice, cursor, page_size


@strawberry.type(description="Something that happened, in its place in the log.")
class Event:
    entry: strawberry.Private[Entry]
    position: Position
    type: str
    at: datetime
    actor: str
    cause: Position | None = strawberry.field(description="The event that led to this one.")
    correlation: str = strawberry.field(description="Shared by everything that followed from one request.")
    task_id: int | None

    @strawberry.field
    def data(self) -> Json:
        return Json(events.data_of(self.entry))

    @classmethod
    def of(cls, entry: Entry) -> "Event":
        return cls(
            entry=entry,
            position=Position(entry.position),
            type=entry.event.topic(),
            at=entry.at,
            actor=entry.actor,
            cause=Position(entry.cause) if entry.cause else None,
            correlation=entry.correlation,
            task_id=events.task_of(entry),
        )


@strawberry.type
class Query:
    @strawberry.field(description="The head of the log.")
    def position(self, info: Info) -> Position:
        return Position(info.context.backend.log.head)

    @strawberry.field(description="The log, oldest first. An event's cursor is its position.")
    async def events(self, info: Info, first: int = 100, after: str | None = None) -> Connection[Event]:
        entries = await info.context.backend.log.read(cursor(after) or 0, page_size(first) + 1)
        return connection(Slice.of(((entry.position, entry) for entry in entries), first), after, Event.of)


@strawberry.type
class Subscription:
    @strawberry.subscription(description="Every event after a position, or from now on. None is missed or repeated.")
    async def events(self, info: Info, after: Position | None = None) -> AsyncGenerator[Event, None]:
        log = info.context.backend.log
        async for page in events.pages(log, events.start_after(log, after)):
            for entry in page:
                yield Event.of(entry)
