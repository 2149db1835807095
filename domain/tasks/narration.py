"""Each event of a Task as a row of its timeline."""

from typing import Literal, NamedTuple

from domain.archive import OUTPUT, TRANSCRIPT
from domain.log import Event
from domain.tasks import events as e
from domain.tasks.state import CheckResult, Task
from domain.tasks.steps import Order, Turn, Verify
from domain.text import counted, listing

Tone = Literal["plain", "good", "bad", "waiting"]

_TURNS = {
    "implement": "The agent is working",
    "commit": "Asked the agent to commit its changes",
    "resolve": "Asked the agent to resolve the conflicts",
}


class Row(NamedTuple):
    """`file` is the Archive file that goes with it: a transcript, or a check's output."""

    tag: str
    text: str
    tone: Tone = "plain"
    file: str | None = None


def narrate(event: Event, task: Task) -> Row | None:
    """`task` is as the event left it. Bookkeeping has no row."""
    return _NARRATORS[event.topic().partition(".")[0]](event, task)


def _task(event: Event, task: Task) -> Row | None:
    match event:
        case e.TaskCreated():
            return Row("TASK", "Created as a draft" if event.draft else "Created")
        case e.TaskDone():
            return Row("TASK", "Done", "good")
        case e.TaskEdited():
            edited = [name for name in event.__struct_fields__ if getattr(event, name) is not None]
            return Row("TASK", f"Edited: {listing(edited).replace('pins', 'settings')}")
        case e.TaskQueued():
            return Row("TASK", "Queued")
        case e.RunRequested():
            return Row("TASK", "Asked to run now")
        case e.TaskRetried():
            return Row("TASK", f"Retried, with guidance: {event.guidance}" if event.guidance else "Retried")
        case e.TaskEscalated():
            return Row("TASK", f"Escalated: {event.reason}", "bad")
        case e.TaskCancelled():
            return Row("TASK", "Cancelled")
        case e.TaskDeleted():
            return Row("TASK", "Deleted")
    return None


def _attempt(event: Event, task: Task) -> Row | None:
    match event:
        case e.StepOrdered():
            return _step(event.order, task)
        case e.AttemptStarted(plan=plan):
            return Row(
                "ATTEMPT",
                f"Attempt {event.number} started on {plan.harness}" + (f", {plan.model}" if plan.model else ""),
            )
        case e.TurnEnded() if event.stop_reason != "end_turn":
            return Row("AGENT", f"The agent stopped early ({event.stop_reason})", "waiting")
        case e.CheckEnded():
            return _result("CHECK", event.result, "")
        case e.AttemptPassed():
            checked = "passed" if task.attempt.plan.checks else "ended, with no checks to pass"
            return Row("ATTEMPT", f"Attempt {task.attempt.number} {checked}", "good")
        case e.AttemptFailed(failure=failure):
            return Row("ATTEMPT", f"Attempt {task.attempt.number} failed: {failure.reason}", "bad", failure.output)
        case e.StepInterrupted():
            return Row("ATTEMPT", f"Interrupted, at no cost in Attempts: {event.reason}", "waiting")
        case e.PermissionAnswered():
            return Row("AGENT", f"{'Allowed' if event.allowed else 'Denied'} a tool call ({event.kind})")
    return None


def _step(order: Order, task: Task) -> Row | None:
    match order.step:
        case Turn(purpose):
            return Row("AGENT", _TURNS[purpose], file=order.file(TRANSCRIPT))
        case Verify(index):
            return Row("CHECK", f"Running {task.attempt.plan.checks[index].name}", file=order.file(OUTPUT))
    return None


def _result(tag: str, result: CheckResult, where: str) -> Row:
    text = f"{result.name} {result.summary}{where} ({result.seconds:.1f} s)"
    return Row(tag, text, "good" if result.passed else "bad", result.output)


def _git(event: Event, task: Task) -> Row | None:
    base = task.attempt.plan.base
    match event:
        case e.WorktreeLeased():
            return Row("GIT", f"Worktree ready at {event.path}")
        case e.BranchCreated():
            return Row("GIT", f"Created {event.branch} from {base} at {event.commit[:8]}")
        case e.WorktreeReleased():
            return Row("GIT", "Worktree released")
        case e.BranchDeleted():
            return Row("GIT", f"Deleted {event.branch}")
        case e.CheckoutEntered():
            return Row("GIT", f"Working directly on {event.branch} at {event.commit[:8]}")
        case e.CaughtUp():
            did = {"rebase": "Rebased onto", "merge": "Merged in", "current": "No rebase needed: already on"}
            carried = ", carrying uncommitted changes" if event.carried else ""
            return Row("GIT", f"{did[event.how]} {base} at {event.onto[:8]}{carried}")
        case e.ConflictsFound():
            return Row("GIT", f"Conflicts {'in' if event.fresh else 'remain in'} {listing(event.paths)}", "waiting")
        case e.LeftoversCommitted():
            return Row("GIT", f"Committed the leftover changes as {event.commit[:8]}")
        case e.WorkKept():
            return Row("GIT", f"Unmerged work is kept at {event.ref}")
    return None


def _merge(event: Event, task: Task) -> Row | None:
    match event:
        case e.MergeQueued():
            return Row("MERGE", "Joined the merge queue")
        case e.Merged():
            synced = f"; files updated in {event.checkout}" if event.checkout else ""
            unverified = "" if event.verified else ", unverified"
            return Row("MERGE", f"Merged into {event.base} as {event.commit[:8]}{unverified}{synced}", "good")
        case e.MergeChecked():
            others = f" with {counted(len(event.tasks) - 1, 'other Task')}" if len(event.tasks) > 1 else ""
            return _result("MERGE", event.result, f" on the merged tree{others}")
        case e.MergeHeld():
            return Row("MERGE", event.hold.reason, "waiting")
        case e.MergeConflicted() if event.paths:
            return Row("MERGE", f"The merge conflicts in {listing(event.paths)}", "waiting")
        case e.MergeConflicted():
            return Row("MERGE", f"The history of {task.attempt.plan.base} was rewritten", "waiting")
    return None


_NARRATORS = {"task": _task, "attempt": _attempt, "git": _git, "merge": _merge}
