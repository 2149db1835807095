"""A Task whose work goes to a pull request. Each rule is a no-op once the Task has moved on."""

from domain.log import Events
from domain.tasks import events as e
from domain.tasks.attempts import fail
from domain.tasks.state import Failure, Hold, PullRequest, State, Task


def opened(task: Task, pull_request: PullRequest) -> Events:
    return [e.PullRequestOpened(pull_request)] if task.pull_request != pull_request else []


def hold(task: Task, reason: str | None) -> Events:
    why = Hold(reason) if reason else None
    return [e.ProposalHeld(why)] if task.state is State.PROPOSED and task.hold != why else []


def feedback(task: Task, key: str, failure: Failure) -> Events:
    """Failed CI or requested changes. Each `key` starts one Attempt."""
    if task.state is not State.PROPOSED or key in task.feedback_seen:
        return []
    return [e.FeedbackReceived(key), *fail(task, failure)]


def merged(task: Task, commit: str, branch: Events) -> Events:
    """`branch` says what became of the local branch."""
    if task.finished:
        return []
    return [e.PullRequestMerged(commit, task.attempt.plan.base), *branch, e.TaskDone()]


def escalate(task: Task, reason: str) -> Events:
    return [e.TaskEscalated(reason)] if task.state is State.PROPOSED else []
