"""Rules of the merge queue. Each is a no-op for a Task that has left the queue, so a late result is dropped."""

from collections.abc import Sequence

from domain.errors import RefusedError
from domain.log import Events
from domain.setup.checks import Command
from domain.tasks import events as e
from domain.tasks.attempts import fail, head_of
from domain.tasks.state import Failure, Hold, State, Task
from domain.tasks.steps import Reconcile

BATCH = 16
_SENDING_OFF = (State.WORKING, State.REVIEW, State.MERGING, State.PROPOSED)


def message_for(task: Task) -> str:
    return f"Merge {'Epic' if task.epic else 'Task'} {task.id}: {task.title}\n\nHarmonic-Task: {task.id}"


def checks_due(batch: Sequence[Task], merged_tree: str) -> list[Command]:
    """Every command of every Task in the batch, once, unless it has passed on this very tree."""
    passed = [command for task in batch if task.attempt.taken.tree == merged_tree for command in _commands(task)]
    due: list[Command] = []
    for command in (command for task in batch for command in _commands(task)):
        if command not in passed and command not in due:
            due.append(command)
    return due


def _commands(task: Task) -> list[Command]:
    attempt = task.attempt
    return [check for check in attempt.plan.checks if isinstance(check, Command) and check.name not in attempt.waived]


def still_queued(task: Task, earlier: Task) -> bool:
    """Whether it waits with the same work as it did earlier."""
    return task.state is State.MERGING and task.runs == earlier.runs


def closed_epic(epic: Task | None, base: str) -> Hold | None:
    """An Epic's branch takes no more while the whole is verified and sent off, as that would leave it out."""
    if epic and epic.site and epic.site.branch == base and epic.state in _SENDING_OFF:
        return Hold(f"Epic {epic.id} went on without it, and is {epic.state}. It waits until that is over.")
    return None


def hold(task: Task, why: Hold) -> Events:
    return [e.MergeHeld(why)] if task.state is State.MERGING and task.hold != why else []


def hand_back(task: Task, conflicts: tuple[str, ...]) -> Events:
    """The work does not fit the base. That spends no Attempt."""
    return [e.MergeConflicted(conflicts), e.TaskParked(Reconcile())] if task.state is State.MERGING else []


def look_again(task: Task) -> Events:
    """The branch is no longer what passed, so it is checked as it now stands."""
    return [e.TaskParked(Reconcile())] if task.state is State.MERGING else []


def reject(task: Task, failure: Failure) -> Events:
    return fail(task, failure) if task.state is State.MERGING else []


def escalate(task: Task, reason: str) -> Events:
    return [e.TaskEscalated(reason)] if task.state is State.MERGING else []


def begin_publish(task: Task, head: str, commit: str) -> Events:
    if task.state is not State.MERGING or head_of(task) != head:
        raise RefusedError(f"Task {task.id} left the merge queue.")
    return [e.PublishBegan(commit)]


def abandon(task: Task) -> Events:
    return [e.PublishAbandoned()] if task.publishing else []


def land(task: Task, merged: e.Merged, branch: Events) -> Events:
    return [merged, *branch, e.TaskDone()] if task.state is State.MERGING else []
