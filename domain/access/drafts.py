"""The Tasks that the agent of one Attempt has written."""

from datetime import datetime

from domain.errors import RefusedError
from domain.log import Aggregate, Event, Events

MAX_DRAFTS = 10


class DraftEvent(Event, frozen=True):
    pass


class DraftWritten(DraftEvent, frozen=True, tag="agent.draft_written"):
    """The agent of a Task wrote another Task."""

    task_id: int
    draft: int


def write(written: int, task_id: int, draft: int) -> Events:
    if written >= MAX_DRAFTS:
        raise RefusedError(f"An Attempt can create {MAX_DRAFTS} Tasks. Put any further ideas in your summary.")
    return [DraftWritten(task_id, draft)]


def evolve(written: int, event: DraftEvent, at: datetime) -> int:
    return written + 1


DRAFTS = Aggregate("drafts", "Attempt", DraftEvent, evolve, 0)
