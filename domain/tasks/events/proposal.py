"""Events: proposals."""

from domain.tasks.events.base import TaskEvent
from domain.tasks.state import (
    Hold,
    PullRequest,
)


class ProposalOrdered(TaskEvent, frozen=True, tag="proposal.ordered"):
    """The work is to be pushed, and a pull request opened or brought up to date."""


class PullRequestOpened(TaskEvent, frozen=True, tag="proposal.opened"):
    """The pull request has the work."""

    pull_request: PullRequest


class ProposalHeld(TaskEvent, frozen=True, tag="proposal.held"):
    """Something keeps the proposal from going on, or no longer does."""

    hold: Hold | None


class FeedbackReceived(TaskEvent, frozen=True, tag="proposal.feedback"):
    """CI failed on the pull request, or changes were requested."""

    key: str


class PullRequestMerged(TaskEvent, frozen=True, tag="proposal.merged"):
    """The forge merged the pull request."""

    commit: str
    base: str
