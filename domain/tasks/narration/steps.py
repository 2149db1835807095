"""Rows for an Attempt, its worktree and its merge."""

from domain.archive import OUTPUT, TRANSCRIPT
from domain.log import Event
from domain.setup.checks import Critic
from domain.tasks import events as e
from domain.tasks.narration.row import Row, Tone
from domain.tasks.state import CheckResult, Task
from domain.tasks.steps import Furnish, Judge, Order, Turn, Undo, Verify
from domain.text import counted, listing

_TURNS = {
    "implement": "The agent is working",
    "commit": "Asked the agent to commit its changes",
    "resolve": "Asked the agent to resolve the conflicts",
    "message": "The agent is answering a message",
    "resume": "The agent is going on",
    "continue": "Asked the agent to go on, as it has not said that it is finished",
}


def of_attempt(event: Event, task: Task) -> Row | None:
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
        case e.CheckEnded(result=result) if result.verdict:
            said = {"pass": "passed it", "fail": "rejected it", "inconclusive": "could not decide"}[result.verdict]
            tone: Tone = "good" if result.passed else "bad" if result.verdict == "fail" else "waiting"
            text = f"The Critic {result.name} {'gave no verdict' if result.error else said}: {result.summary}"
            return Row("CRITIC", text, tone, result.output)
        case e.SessionOpened() if event.restored:
            return Row("AGENT", "Its earlier Session was restored")
        case e.RouteChanged():
            before, after = (", ".join(filter(None, (p.harness, p.model))) for p in (event.before, event.after))
            return Row("ATTEMPT", f"Route changed from {before} to {after}")
        case e.MessageDelivered():
            what = "The nudge" if task.messages[event.number - 1].kind == "loop" else f"Steer {event.number}"
            return Row("STEER", f"{what} was delivered {'mid-turn' if event.mid_turn else 'with the prompt'}")
        case e.LoopNoticed():
            return Row("AGENT", "The agent keeps doing the same thing, and gets a nudge", "waiting")
        case e.QuotaMet():
            return Row("AGENT", f"{event.harness} is out of quota until {event.until:%Y-%m-%d %H:%M} UTC", "waiting")
        case e.FinishDeclared():
            return Row("AGENT", f"The agent says it is finished: {event.summary}")
        case e.PermissionAsked():
            return Row("AGENT", f"The agent asks to use a tool ({event.kind})", "waiting")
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
        case Verify(index) if isinstance(critic := task.attempt.plan.checks[index], Critic):
            return Row("CRITIC", f"The Critic {critic.name} is reviewing", file=order.file(TRANSCRIPT))
        case Judge():
            return Row("CRITIC", "The judge is comparing the entrants", file=order.file(TRANSCRIPT))
        case Undo(commit):
            return Row("GIT", f"Reverting the merge {commit[:8]}")
        case Furnish():
            return Row("GIT", "Running the setup command", file=order.file(OUTPUT))
        case Verify(index):
            return Row("CHECK", f"Running {task.attempt.plan.checks[index].name}", file=order.file(OUTPUT))
    return None


def _result(tag: str, result: CheckResult, where: str) -> Row:
    text = f"{result.name} {result.summary}{where} ({result.seconds:.1f} s)"
    return Row(tag, text, "good" if result.passed else "bad", result.output)


def of_git(event: Event, task: Task) -> Row | None:
    base = task.attempt.plan.base if task.attempts else "the base"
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
        case e.Furnished():
            return _result("GIT", event.result, "")
        case e.RevertConflicted():
            return Row("GIT", "The revert conflicts, so the agent takes over", "waiting")
        case e.WorkKept():
            return Row("GIT", f"Unmerged work is kept at {event.ref}")
    return None


def of_merge(event: Event, task: Task) -> Row | None:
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
