"""Events: the Task as a whole."""

from typing import Any

from domain.archive import ArchivedFile
from domain.tasks.events.base import TaskEvent
from domain.tasks.state import (
    Extension,
    Finding,
)
from domain.tasks.steps import Step


class TaskCreated(TaskEvent, frozen=True, tag="task.created"):
    """A Task was written."""

    id: int
    workspace: str
    title: str
    prompt: str
    draft: bool
    pins: dict[str, Any]
    blockers: tuple[int, ...]


class TaskEdited(TaskEvent, frozen=True, tag="task.edited"):
    """Each field that is not null replaces the old value."""

    title: str | None = None
    prompt: str | None = None
    pins: dict[str, Any] | None = None
    blockers: tuple[int, ...] | None = None


class TaskQueued(TaskEvent, frozen=True, tag="task.queued"):
    """A draft became ready."""


class RunRequested(TaskEvent, frozen=True, tag="task.run_requested"):
    """An operator put the Task at the front of the queue."""


class TaskRetried(TaskEvent, frozen=True, tag="task.retried"):
    """The Task is ready again, with a fresh budget of Attempts."""

    guidance: str | None
    keep_session: bool = False


class TaskStarted(TaskEvent, frozen=True, tag="task.started"):
    """The Task was given a slot."""

    run: int


class TaskParked(TaskEvent, frozen=True, tag="task.parked"):
    """The open Attempt needs a slot to go on with `step`."""

    step: Step


class TaskEscalated(TaskEvent, frozen=True, tag="task.escalated"):
    """The Task needs a person."""

    reason: str


class TaskDone(TaskEvent, frozen=True, tag="task.done"):
    """The work is on the base."""


class TaskCancelled(TaskEvent, frozen=True, tag="task.cancelled"):
    """An operator stopped the Task."""


class TaskDeleted(TaskEvent, frozen=True, tag="task.deleted"):
    """The Task is hidden. Its events and its Archive stay."""


class TaskClosed(TaskEvent, frozen=True, tag="task.closed"):
    """An operator stopped the Task as no longer wanted."""


class TaskSteered(TaskEvent, frozen=True, tag="task.steered"):
    """An operator has words for the agent."""

    number: int
    text: str


class PauseRequested(TaskEvent, frozen=True, tag="task.pause_requested"):
    """The Task is to pause when its present step ends."""


class TaskPaused(TaskEvent, frozen=True, tag="task.paused"):
    """It goes on with `step` when resumed, or with a new Attempt if there is none."""

    step: Step | None


class TaskResumed(TaskEvent, frozen=True, tag="task.resumed"):
    """A pause is over, or is called off."""


class ReviewRequested(TaskEvent, frozen=True, tag="task.review"):
    """The work passed, and waits for a person."""


class TaskAccepted(TaskEvent, frozen=True, tag="task.accepted"):
    """An operator took the work as it is, overriding the check `waived` if one had failed."""

    waived: str | None = None


class TaskRejected(TaskEvent, frozen=True, tag="task.rejected"):
    """An operator sent the work back."""

    reason: str
    comments: tuple[Finding, ...]


class TaskExtended(TaskEvent, frozen=True, tag="task.extended"):
    """An operator added time or budget."""

    extension: Extension


class BudgetReached(TaskEvent, frozen=True, tag="task.budget_reached"):
    """The Task's budget is spent, or its Workspace's for the day."""

    reason: str
    workspace_day: bool
    resume_with: Step


class BudgetUnenforceable(TaskEvent, frozen=True, tag="task.budget_unenforceable"):
    """There is a budget, and not all of the cost is known."""

    reason: str


class RevertRequested(TaskEvent, frozen=True, tag="task.revert_requested"):
    """The Task `by` is to undo this one's merge."""

    by: int


class RevertAssigned(TaskEvent, frozen=True, tag="task.revert_assigned"):
    """This Task undoes the merge `commit`."""

    commit: str


class FilesArchived(TaskEvent, frozen=True, tag="task.files_archived"):
    """Files in the Archive are complete."""

    files: tuple[ArchivedFile, ...]
