"""Events: the merge queue."""

from domain.tasks.events.base import TaskEvent
from domain.tasks.state import (
    CheckResult,
    Hold,
)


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
    """The base holds the work. `checkout` is the one whose files were updated, if any.

    `commit` is the work's own last commit if the operator took it in without a merge of its own.
    """

    commit: str
    base: str
    verified: bool
    checkout: str | None
