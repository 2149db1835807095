"""Events: proposals."""

from domain.tasks.events.base import TaskEvent
from domain.tasks.state import (
    Hold,
    PullRequest,
)


class ProposalOrdered(TaskEvent, frozen=True, tag="proposal.ordered"):
    """The work is to be pushed, and a pull request opened or brought up to date."""


class BranchPushed(TaskEvent, frozen=True, tag="proposal.pushed"):
    """Origin has the work."""

    pull_request: PullRequest


class OthersPushed(TaskEvent, frozen=True, tag="proposal.others_pushed"):
    """Somebody else pushed to the branch on origin."""

    pull_request: PullRequest


class PullRequestOpened(TaskEvent, frozen=True, tag="proposal.opened"):
    """The forge has a pull request for the branch."""

    pull_request: PullRequest


class PullRequestDropped(TaskEvent, frozen=True, tag="proposal.dropped"):
    """The pull request was closed, or merged without the latest work, which would need a new one."""

    pull_request: PullRequest


class ProposalHeld(TaskEvent, frozen=True, tag="proposal.held"):
    """Something keeps the proposal from going on, or no longer does."""

    hold: Hold | None


class FeedbackReceived(TaskEvent, frozen=True, tag="proposal.feedback"):
    """Something on the pull request calls for more work. Each `key` does so once."""

    key: str


class PullRequestMerged(TaskEvent, frozen=True, tag="proposal.merged"):
    """The forge merged the pull request."""

    commit: str
    base: str


class MergeRequested(TaskEvent, frozen=True, tag="proposal.merge_requested"):
    """An operator asked the forge to merge the pull request."""
