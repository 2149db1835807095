"""Events: tickets."""

from typing import Literal

from domain.tasks.events.base import TaskEvent
from domain.tasks.state import (
    Ticket,
)


class TicketMirrored(TaskEvent, frozen=True, tag="ticket.mirrored"):
    """This is how the Task's issue stands in its tracker."""

    ticket: Ticket


class TicketWithdrawn(TaskEvent, frozen=True, tag="ticket.withdrawn"):
    """The issue is no longer marked for agents, so the Task is a draft again."""


class TicketEnded(TaskEvent, frozen=True, tag="ticket.ended"):
    """The issue was closed upstream before the Task was finished."""


class TicketReopened(TaskEvent, frozen=True, tag="ticket.reopened"):
    """The issue was opened again, so the finished Task is a draft."""


class TicketVouched(TaskEvent, frozen=True, tag="ticket.vouched"):
    """The issue is open, and its text can be trusted."""

    digest: str


class TicketDistrusted(TaskEvent, frozen=True, tag="ticket.distrusted"):
    """Someone who could not have marked the issue ready changed its text afterwards, or that cannot be ruled out."""

    editor: str
    digest: str


class TicketMarked(TaskEvent, frozen=True, tag="ticket.marked"):
    """Harmonic wrote to the tracker."""

    mark: Literal["claimed", "released", "closed"]


class TicketWriteFailed(TaskEvent, frozen=True, tag="ticket.write_failed"):
    """A write to the tracker failed, and is tried again."""

    reason: str
