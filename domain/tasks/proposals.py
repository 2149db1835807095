"""A Task whose work goes to a pull request. A rule that is given a `head` is a no-op once the Task has moved on."""

from collections.abc import Sequence

from msgspec.structs import replace

from domain.errors import RefusedError
from domain.log import Events
from domain.tasks import events as e
from domain.tasks.attempts import fail, head_of
from domain.tasks.commands import require
from domain.tasks.state import Failure, Hold, PullRequest, State, Task
from domain.tasks.steps import Reconcile


def proposing(task: Task, head: str) -> bool:
    return task.state is State.PROPOSED and head_of(task) == head


def followed(task: Task) -> bool:
    """A person may well merge the pull request of a Task that has run out of Attempts."""
    pushed = task.pull_request
    if task.state is State.ESCALATED and pushed and pushed.number and not task.worktree:
        return task.attempt.end_commit == pushed.head
    return task.state is State.PROPOSED


def own_heads(task: Task) -> set[str]:
    """What Harmonic may have pushed for this Task, even if it was stopped before it could record that."""
    ends = {one.end_commit for one in task.attempts if one.end_commit and one.candidate and one.candidate.changed}
    return ends | ({task.pull_request.head} if task.pull_request else set())


def pushed(task: Task, branch: str, head: str) -> Events:
    before = task.pull_request
    return [e.BranchPushed(replace(before, head=head) if before else PullRequest(branch, head))]


def others_pushed(task: Task, tip: str) -> Events:
    before = task.pull_request
    return [e.OthersPushed(replace(before, theirs=tip))] if before and before.theirs != tip else []


def opened(task: Task, number: int | None, url: str | None) -> Events:
    before = task.pull_request
    if before is None or number is None or number == before.number:
        return []
    return [e.PullRequestOpened(replace(before, number=number, url=url))]


def drop(task: Task) -> Events:
    """Forges delete the branch of a pull request that has ended, so nothing counts as pushed any more."""
    if (before := task.pull_request) is None or before.number is None:
        return []
    return [e.PullRequestDropped(replace(before, head="", number=None, url=None, dropped=before.number))]


def closed(task: Task, head: str) -> Events:
    if not (proposing(task, head) and task.pull_request):
        return []
    reason = f"{task.pull_request.url} was closed without being merged. Cancel the Task, or retry it for a new one."
    return [*drop(task), e.TaskEscalated(reason)]


def hold(task: Task, head: str, why: Hold | None) -> Events:
    return [e.ProposalHeld(why)] if proposing(task, head) and task.hold != why else []


def feedback(task: Task, head: str, keys: Sequence[str], failure: Failure) -> Events:
    """All that has come in since the last look starts one Attempt."""
    new = [e.FeedbackReceived(key) for key in keys if key not in task.feedback_seen]
    return [*new, *fail(task, failure)] if new and proposing(task, head) else []


def in_the_way(task: Task, head: str, theirs: str) -> Events:
    """Pushing would take somebody else's commits off the branch. The agent is asked once to merge them."""
    key = f"pushed:{theirs}"
    problem = f"Somebody else's commit {theirs} is on the branch on origin, and not in this work."
    if key in task.feedback_seen and proposing(task, head):
        return [e.TaskEscalated(f"{problem} Merge it into {task.begun.branch}, and retry.")]
    return feedback(task, head, [key], Failure(f"{problem} Run `git merge {theirs}`, and keep what both sides did."))


def hand_back(task: Task, head: str, conflicts: tuple[str, ...]) -> Events:
    """As in the merge queue, work that no longer fits the base spends no Attempt."""
    return [e.MergeConflicted(conflicts), e.TaskParked(Reconcile())] if proposing(task, head) else []


def request_merge(task: Task) -> Events:
    if not followed(task):
        require(task, "merged on its forge", State.PROPOSED)
    there = task.pull_request
    if there is None or there.number is None or there.head != head_of(task):
        why = task.hold.reason if task.hold else "Try again in a moment."
        raise RefusedError(f"Task {task.id} has no pull request with its work. {why}")
    return [e.MergeRequested()]


def merged(task: Task, head: str, commit: str, branch: Events) -> Events:
    """`branch` says what became of the local branch, which is so whatever the Task has done meanwhile."""
    if not (followed(task) and head_of(task) == head):
        return branch
    return [e.PullRequestMerged(commit, task.attempt.plan.base), *branch, e.TaskDone()]
