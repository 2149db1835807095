"""What ties a Task to the outside, and to other Tasks."""

import strawberry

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
