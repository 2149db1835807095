"""What ties a Task to the outside, and to other Tasks."""

from datetime import datetime

import strawberry
from msgspec.structs import asdict

from domain.setup.scope import Scope
from domain.tasks import routing, state


@strawberry.type(description="The issue that a Task mirrors.")
class Ticket:
    ref: str
    url: str
    labels: list[str]
    open: bool

    @classmethod
    def of(cls, ticket: state.Ticket) -> "Ticket":
        return cls(ref=ticket.ref, url=ticket.url, labels=list(ticket.labels), open=ticket.open)


@strawberry.type
class Epic:
    ref: str
    map: bool = strawberry.field(description="A Wayfinder map: an Epic of planning tickets, with no branch.")
    members: list[int]

    @classmethod
    def of(cls, epic: state.Epic) -> "Epic":
        return cls(ref=epic.ref, map=epic.map, members=list(epic.members))


@strawberry.type(description="The first Routing Label that a ticket carries.")
class RoutingLabel:
    label: str
    harness: str
    model: str | None
    applied: bool = strawberry.field(description="False if a Harness or Model is set on the ticket itself.")

    @classmethod
    def of(cls, task: state.Task, scope: Scope) -> "RoutingLabel | None":
        if route := routing.matching(task, scope):
            return cls(label=route.name, harness=route.harness, model=route.model, applied=not routing.overridden(task))
        return None


@strawberry.type(description="What one Task's agent wrote to another's. One to an Epic stands once for each Member.")
class AgentMessage:
    id: str
    thread: str = strawberry.field(description="The id of the message that began the exchange.")
    reply_to: str | None
    sender: int
    recipient: int
    text: str
    sent_at: datetime
    receipt: str = strawberry.field(description="delivered, queued, held or refused.")
    refusal: str | None

    @classmethod
    def of(cls, letter: state.Letter) -> "AgentMessage":
        return cls(**{name: value for name, value in asdict(letter).items() if name != "attempt"})
