"""The Tasks that the agent of one Attempt has written."""

from datetime import datetime

from domain.errors import RefusedError
from domain.log import Aggregate, Event, Events
from domain.tasks.state import State, Task

MAX_DRAFTS = 10


class DraftEvent(Event, frozen=True):
    pass


class DraftWritten(DraftEvent, frozen=True, tag="agent.draft_written"):
    """The agent of a Task wrote another Task."""

    task_id: int
    draft: int


def write(written: int, author: Task, draft: int) -> Events:
    if author.state is not State.WORKING:
        raise RefusedError(f"Your Task is {author.state}, so you cannot create another. End your turn.")
    if written >= MAX_DRAFTS:
        raise RefusedError(f"An Attempt can create {MAX_DRAFTS} Tasks. Put any further ideas in your summary.")
    return [DraftWritten(author.id, draft)]


def evolve(written: int, event: DraftEvent, at: datetime) -> int:
    return written + 1


DRAFTS = Aggregate("drafts", "Attempt", DraftEvent, evolve, 0)
