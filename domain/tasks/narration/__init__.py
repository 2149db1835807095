"""Each event of a Task as a row of its timeline."""

from domain.log import Event
from domain.tasks.narration import letters, lifecycle, steps, ties
from domain.tasks.narration.row import Row, Tone
from domain.tasks.state import Task


def narrate(event: Event, task: Task) -> Row | None:
    """`task` is as the event left it. Bookkeeping has no row."""
    return _NARRATORS[event.topic().partition(".")[0]](event, task)


_NARRATORS = {
    "task": lifecycle.of_task,
    "attempt": steps.of_attempt,
    "git": steps.of_git,
    "merge": steps.of_merge,
    "contest": ties.of_contest,
    "ticket": ties.of_ticket,
    "epic": ties.of_epic,
    "proposal": ties.of_proposal,
    "message": letters.of_message,
}


__all__ = [
    "OUTPUT",
    "TRANSCRIPT",
    "CheckResult",
    "Critic",
    "Furnish",
    "Judge",
    "Order",
    "Row",
    "Tone",
    "Turn",
    "Undo",
    "Verify",
    "counted",
    "e",
    "listing",
    "narrate",
]
