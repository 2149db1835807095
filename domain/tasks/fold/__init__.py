"""How each event changes a Task. Applying never refuses."""

from datetime import datetime

from msgspec.structs import replace

from domain.log import Aggregate
from domain.tasks import events as e
from domain.tasks.fold import letters, lifecycle, steps, ties
from domain.tasks.fold.changes import with_attempt
from domain.tasks.state import State, Task


def evolve(task: Task, event: e.TaskEvent, at: datetime) -> Task:
    if isinstance(event, e.TaskCreated):
        state = State.DRAFT if event.draft else State.READY
        return Task(event.id, event.workspace, event.title, event.prompt, state, event.pins, event.blockers, at, at)
    after = replace(task, updated_at=at, **_FOLDS[event.topic().partition(".")[0]](task, event, at))
    # The clock runs while a step is due. One that was cut short is not counted, as the service may have been down.
    if task.order and task.ordered_at and after.order is not task.order and not (after.order and after.order.repeated):
        worked = after.attempt.worked_seconds + (at - task.ordered_at).total_seconds()
        return replace(after, **with_attempt(after, worked_seconds=worked))
    return after


_FOLDS = {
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


TASK = Aggregate("task", "Task", e.TaskEvent, evolve)
