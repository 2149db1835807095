"""Everything that can happen to a Task."""

from datetime import datetime
from typing import Any, Literal

from domain.archive import ArchivedFile
from domain.costs import Spend
from domain.log import Event
from domain.setup.settings import Pair
from domain.tasks.state import Candidate, CheckResult, Extension, Failure, Finding, Hold, Plan, Site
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
    """The agent is running, in a new Session or one that was `restored`."""

    id: str
    restored: bool = False


class RouteChanged(TaskEvent, frozen=True, tag="attempt.route_changed"):
    """This Attempt runs on another Harness or Model than the one before."""

    before: Pair
    after: Pair


class MessageDelivered(TaskEvent, frozen=True, tag="attempt.message_delivered"):
    """The agent was given a message, during its turn or with its next prompt."""

    number: int
    mid_turn: bool


class LoopNoticed(TaskEvent, frozen=True, tag="attempt.loop_noticed"):
    """The agent keeps doing the same thing, and gets one nudge as the message `number`."""

    number: int


class GuardrailTripped(TaskEvent, frozen=True, tag="attempt.guardrail_tripped"):
    """The agent was stopped."""

    guardrail: Literal["time", "silence", "loop"]
    reason: str
    resume_with: Step


class QuotaMet(TaskEvent, frozen=True, tag="attempt.quota_met"):
    """A Harness has no quota left until `until`."""

    harness: str
    until: datetime


class TokensUsed(TaskEvent, frozen=True, tag="attempt.tokens_used"):
    """The agent or a Critic of Attempt `attempt` used tokens."""

    attempt: int
    spend: Spend


class FinishDeclared(TaskEvent, frozen=True, tag="attempt.finish_declared"):
    """The agent says that it is finished."""

    summary: str


class PermissionAsked(TaskEvent, frozen=True, tag="attempt.permission_asked"):
    """The agent waits for the operator's permission to use a tool."""

    id: str
    kind: str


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


class Furnished(TaskEvent, frozen=True, tag="git.furnished"):
    """The setup command ran in the worktree."""

    result: CheckResult


class RevertConflicted(TaskEvent, frozen=True, tag="git.revert_conflicted"):
    """git could not revert the merge alone, so the agent is asked."""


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


# Best of N


class ContestOpened(TaskEvent, frozen=True, tag="contest.opened"):
    """The Task is to run on these pairs side by side."""

    pairs: tuple[Pair, ...]


class EntrantsNamed(TaskEvent, frozen=True, tag="contest.entrants_named"):
    """Each pair has a Task of its own."""

    entrants: tuple[int, ...]


class Entered(TaskEvent, frozen=True, tag="contest.entered"):
    """This Task is an entrant of `parent`."""

    parent: int


class EntrantSpent(TaskEvent, frozen=True, tag="contest.entrant_spent"):
    """One of this Task's entrants used tokens."""

    spend: Spend


class EntryFinished(TaskEvent, frozen=True, tag="contest.entry_finished"):
    """This entrant's work passed. It is done, and its branch stays."""


class ContestClosed(TaskEvent, frozen=True, tag="contest.closed"):
    """Every entrant has come to rest."""

    passed: tuple[int, ...]


class JudgeUndecided(TaskEvent, frozen=True, tag="contest.undecided"):
    """The Critic named no winner, so the operator must."""

    reason: str


class WinnerChosen(TaskEvent, frozen=True, tag="contest.winner_chosen"):
    """This entrant's work is the one to merge."""

    entrant: int
    reason: str


class WorkAdopted(TaskEvent, frozen=True, tag="contest.work_adopted"):
    """The winner's branch is now this Task's."""

    plan: Plan
    site: Site
    candidate: Candidate
    head: str
    waived: tuple[str, ...]


class WorkHandedOver(TaskEvent, frozen=True, tag="contest.work_handed_over"):
    """This entrant won, and its branch went to its parent."""
