"""Everything that can happen to a Task."""

from typing import Any, Literal

from domain.archive import ArchivedFile
from domain.log import Event
from domain.tasks.state import Candidate, CheckResult, Failure, Hold, Plan
from domain.tasks.steps import Order, Step


class TaskEvent(Event, frozen=True):
    pass


# The Task as a whole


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


class FilesArchived(TaskEvent, frozen=True, tag="task.files_archived"):
    """Files in the Archive are complete."""

    files: tuple[ArchivedFile, ...]


# Attempts and their steps


class AttemptStarted(TaskEvent, frozen=True, tag="attempt.started"):
    """An Attempt began, under these settings."""

    number: int
    plan: Plan


class StepOrdered(TaskEvent, frozen=True, tag="attempt.step_ordered"):
    """A step is due."""

    order: Order


class StepInterrupted(TaskEvent, frozen=True, tag="attempt.step_interrupted"):
    """A fault that is not the agent's cut a step short."""

    reason: str


class SessionOpened(TaskEvent, frozen=True, tag="attempt.session_opened"):
    """The agent is running."""

    id: str


class PermissionAnswered(TaskEvent, frozen=True, tag="attempt.permission_answered"):
    """The agent asked before it used a tool."""

    kind: str
    allowed: bool


class TurnEnded(TaskEvent, frozen=True, tag="attempt.turn_ended"):
    """The agent stopped."""

    stop_reason: str
    last_words: str


class CandidateTaken(TaskEvent, frozen=True, tag="attempt.candidate_taken"):
    """The agent's work was noted as it stands."""

    candidate: Candidate


class CheckEnded(TaskEvent, frozen=True, tag="attempt.check_ended"):
    """A check ran on the candidate."""

    result: CheckResult


class AttemptPassed(TaskEvent, frozen=True, tag="attempt.passed"):
    """Every check passed, and the work is committed as `head`."""

    head: str


class AttemptFailed(TaskEvent, frozen=True, tag="attempt.failed"):
    """The Attempt is spent."""

    failure: Failure


# Git


class WorktreeLeased(TaskEvent, frozen=True, tag="git.worktree_leased"):
    """The Task has a worktree."""

    path: str


class WorktreeReleased(TaskEvent, frozen=True, tag="git.worktree_released"):
    """The Task no longer has a worktree."""


class BranchCreated(TaskEvent, frozen=True, tag="git.branch_created"):
    """The Task's branch was cut from the base."""

    branch: str
    commit: str


class CheckoutEntered(TaskEvent, frozen=True, tag="git.checkout_entered"):
    """A direct Task began in the operator's checkout, where `dirty` were already changed."""

    branch: str
    commit: str
    dirty: tuple[str, ...]


class CaughtUp(TaskEvent, frozen=True, tag="git.caught_up"):
    """The Task's branch took in the base's commit `onto`, with any uncommitted changes `carried`."""

    how: Literal["rebase", "merge", "current"]
    onto: str
    carried: bool = False


class ConflictsFound(TaskEvent, frozen=True, tag="git.conflicts_found"):
    """Conflicts stand in the worktree. They are `fresh` unless the agent has already been asked."""

    paths: tuple[str, ...]
    fresh: bool


class LeftoversCommitted(TaskEvent, frozen=True, tag="git.leftovers_committed"):
    """Harmonic committed what the agent had not."""

    commit: str


class WorkKept(TaskEvent, frozen=True, tag="git.work_kept"):
    """Work that was not merged stays under this ref."""

    ref: str


class BranchDeleted(TaskEvent, frozen=True, tag="git.branch_deleted"):
    """The Task's branch held nothing that the base lacks."""

    branch: str


# The merge queue


class MergeQueued(TaskEvent, frozen=True, tag="merge.queued"):
    """The work waits to be merged."""


class MergeHeld(TaskEvent, frozen=True, tag="merge.held"):
    """Something in the operator's checkout is in the way. The merge goes on by itself once it is not."""

    hold: Hold


class MergeChecked(TaskEvent, frozen=True, tag="merge.checked"):
    """A check ran on the merged tree, which held the work of `tasks`."""

    result: CheckResult
    tasks: tuple[int, ...]


class MergeConflicted(TaskEvent, frozen=True, tag="merge.conflicted"):
    """The work no longer fits the base. With no paths, the base's history was rewritten."""

    paths: tuple[str, ...]


class PublishBegan(TaskEvent, frozen=True, tag="merge.publish_began"):
    """The merge commit is built and checked, and the base is about to move."""

    commit: str


class PublishAbandoned(TaskEvent, frozen=True, tag="merge.publish_abandoned"):
    """The base did not move after all."""


class Merged(TaskEvent, frozen=True, tag="merge.published"):
    """The base holds the work. `checkout` is the one whose files were updated, if any."""

    commit: str
    base: str
    verified: bool
    checkout: str | None
