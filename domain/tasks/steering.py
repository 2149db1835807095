"""How an operator directs a Task that has begun."""

from collections.abc import Sequence

from domain.errors import InvalidError, RefusedError
from domain.log import Events
from domain.tasks import events as e
from domain.tasks.attempts import after_a_break, conclude, send_off
from domain.tasks.commands import cancel, require, valid_text
from domain.tasks.state import MAX_FINDINGS, Extension, Finding, State, Task
from domain.tasks.steps import Deliver, Furnish, Inspect, Judge, Prepare, Reconcile, Verify, Vouch
from domain.text import listing

MAX_MESSAGES = 200


def steer(task: Task, text: str) -> Events:
    """Before it works, the words wait for its next prompt."""
    if task.state is State.REVIEW and not _undecided(task):
        raise RefusedError(f"Task {task.id} is in review. Reject it with your words instead.")
    require(task, "steered", State.WORKING, State.PAUSED, State.READY, State.ESCALATED)
    _refuse_contest(task, "Steer")
    if len(task.messages) >= MAX_MESSAGES:
        raise RefusedError(f"Task {task.id} has had {MAX_MESSAGES} messages. Write a new Task instead.")
    return [e.TaskSteered(len(task.messages) + 1, valid_text("A steer", text))]


def pause(task: Task) -> Events:
    require(task, "paused", State.WORKING, State.READY)
    _refuse_contest(task, "Pause")
    if task.state is State.READY:
        return [e.TaskPaused(task.parked)]
    return [] if task.pausing else [e.PauseRequested()]


def resume(task: Task) -> Events:
    if not task.pausing:
        require(task, "resumed", State.PAUSED)
    return [e.TaskResumed()]


def accept(task: Task) -> Events:
    """In review, merge. Escalated, override the step that failed and go on from the next."""
    require(task, "accepted", State.REVIEW, State.ESCALATED)
    _refuse_contest(task, "Pick")
    if task.state is State.REVIEW:
        return [e.TaskAccepted(), *conclude(task, reviewed=True)]
    attempt = task.attempt if task.site and task.attempts else None
    last = attempt.orders[-1].step if attempt and attempt.orders else None
    put_away = task.isolation == "worktree" and task.worktree is None
    if attempt and attempt.candidate and put_away and isinstance(last, Deliver | Reconcile | Judge | Vouch | None):
        # It had passed, so it was the merge queue or the forge that sent it here.
        return [e.TaskAccepted(attempt.failure.check if attempt.failure else None), *send_off(task)]
    if last is None or put_away or isinstance(last, Vouch | Prepare | Furnish | Judge):
        raise RefusedError(f"Task {task.id} stopped before there was work to accept. Mend the cause, and retry it.")
    if isinstance(last, Verify):
        waived = task.attempt.plan.checks[last.index].name
        return [e.TaskAccepted(waived), e.TaskParked(after_a_break(task, Verify(last.index + 1)))]
    return [e.TaskAccepted(), e.TaskParked(Inspect())]


def reject(task: Task, reason: str, comments: Sequence[Finding] = ()) -> Events:
    require(task, "rejected", State.REVIEW, State.ESCALATED, State.PROPOSED)
    _refuse_contest(task, "Pick")
    if not task.attempts:
        raise RefusedError(f"Task {task.id} has no work to reject. Mend the cause, and retry it.")
    if len(comments) > MAX_FINDINGS:
        raise InvalidError(f"A rejection can have {MAX_FINDINGS} comments, not {len(comments)}. Sum some up.")
    for comment in comments:
        valid_text("A comment", comment.message)
    return [e.TaskRejected(valid_text("A reason", reason), tuple(comments))]


def extend(task: Task, more: Extension) -> Events:
    """A Task that a guardrail stopped goes on in the same Attempt."""
    require(task, "extended", *(state for state in State if state not in (State.DONE, State.CANCELLED)))
    amounts = (more.minutes, more.dollars, more.tokens)
    if not (any(amounts) and all(0 <= amount <= 1e12 for amount in amounts)):
        raise InvalidError("Say how much to add: minutes, dollars or tokens, above zero.")
    if more.minutes and not task.attempts:
        raise RefusedError(f"Task {task.id} has no Attempt to give time to. Pin guardrails.workMinutes on it instead.")
    going_on = [e.TaskParked(task.stopped_at), e.RunRequested()] if task.stopped_at else []
    return [e.TaskExtended(more), *going_on]


def close(task: Task) -> Events:
    stopped = cancel(task)
    return [e.TaskClosed(), *stopped]


def answer(task: Task, allowed: bool) -> Events:
    if task.question is None or task.question.allowed is not None:
        raise RefusedError(f"The agent of Task {task.id} is not asking for permission.")
    return [e.PermissionAnswered(task.question.kind, allowed)]


def revert(task: Task, by: int, earlier: Task | None) -> Events:
    """`earlier` is the Task that was last asked to undo this one."""
    require(task, "reverted", State.DONE)
    if task.merge_commit is None:
        raise RefusedError(f"Task {task.id} made no merge. Undo its commits with `git revert`.")
    if task.pull_request:  # If it was merged by a rebase, the commit that the forge names is only its last.
        raise RefusedError(f"Task {task.id} was merged by a pull request. Revert that on the forge.")
    if task.member_of:
        raise RefusedError(f"Task {task.id} was merged as part of Epic {task.member_of}. Revert the Epic instead.")
    if earlier and earlier.state is not State.CANCELLED:
        raise RefusedError(f"Task {earlier.id} already reverts Task {task.id}, and is {earlier.state}.")
    return [e.RevertRequested(by)]


def reverting(task: Task, new_id: int) -> Events:
    """The Task that undoes `task`. It is checked and merged like any other, and needs an agent only if git does."""
    commit, plan = str(task.merge_commit), task.attempt.plan
    prompt = f"Undo the merge {commit} (`git revert -m 1`), which brought in Task {task.id}: {task.title}"
    pins = task.pins | {"defaults.baseBranch": plan.base, "defaults.isolation": "worktree", "review.required": False}
    created = e.TaskCreated(new_id, task.workspace, f"Revert Task {task.id}: {task.title}", prompt, False, pins, ())
    return [created, e.RevertAssigned(commit), e.RunRequested()]


def _undecided(task: Task) -> bool:
    return task.contest is not None and task.site is None


def _refuse_contest(task: Task, verb: str) -> None:
    if task.contest and _undecided(task) and task.state in (State.WORKING, State.REVIEW):
        entrants = listing([f"#{entrant}" for entrant in task.contest.passed or task.contest.entrants], 8)
        raise RefusedError(f"Task {task.id} runs as best of N. {verb} one of its entrants instead: {entrants}.")
