"""Events: git."""

from typing import Literal

from domain.tasks.events.base import TaskEvent
from domain.tasks.state import (
    CheckResult,
)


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
