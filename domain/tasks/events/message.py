"""Events: Agent Messages. Each is recorded on both Tasks, so that each one's record is whole."""

from domain.tasks.events.base import TaskEvent
from domain.tasks.state import Letter


class LetterSent(TaskEvent, frozen=True, tag="message.sent"):
    """This Task's agent wrote to another's. The letter's `receipt` says how that went."""

    letter: Letter


class LetterReceived(TaskEvent, frozen=True, tag="message.received"):
    """Another Task's agent wrote to this one's."""

    letter: Letter


class LetterDelivered(TaskEvent, frozen=True, tag="message.delivered"):
    """The agent of `recipient` was given the message."""

    id: str
    sender: int
    recipient: int
