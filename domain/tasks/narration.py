"""Each event of a Task as a row of its timeline."""

from typing import Literal, NamedTuple

from domain.archive import OUTPUT, TRANSCRIPT
from domain.log import Event
from domain.setup.checks import Critic
from domain.tasks import events as e
from domain.tasks.state import CheckResult, Task
from domain.tasks.steps import Furnish, Judge, Order, Turn, Undo, Verify
from domain.text import counted, listing

Tone = Literal["plain", "good", "bad", "waiting"]

_TURNS = {
    "implement": "The agent is working",
    "commit": "Asked the agent to commit its changes",
    "resolve": "Asked the agent to resolve the conflicts",
    "message": "The agent is answering a message",
    "resume": "The agent is going on",
    "continue": "Asked the agent to go on, as it has not said that it is finished",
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
        case e.ReviewRequested():
            return Row("TASK", "Waiting for review", "waiting")
        case e.BudgetUnenforceable():
            return Row("TASK", event.reason, "waiting")
    return _steering(event)


def _steering(event: Event) -> Row | None:
    match event:
        case e.TaskSteered():
            return Row("STEER", f"Steer {event.number}: {event.text}")
        case e.PauseRequested():
            return Row("STEER", "Asked to pause")
        case e.TaskPaused():
            return Row("STEER", "Paused", "waiting")
        case e.TaskResumed():
            return Row("STEER", "Resumed")
        case e.TaskAccepted():
            return Row("STEER", f"Accepted, overriding {event.waived}" if event.waived else "Accepted", "good")
        case e.TaskRejected():
            comments = f", with {counted(len(event.comments), 'comment')}" if event.comments else ""
            return Row("STEER", f"Rejected{comments}: {event.reason}", "bad")
        case e.TaskExtended(extension=more):
            added = {f"{more.minutes:g} minutes": more.minutes, f"${more.dollars:,.2f}": more.dollars}
            added[f"{more.tokens:,} tokens"] = more.tokens
            return Row("STEER", f"Extended by {listing([text for text, amount in added.items() if amount])}")
        case e.TaskClosed():
            return Row("STEER", "Closed")
        case e.RevertRequested():
            return Row("STEER", f"Task {event.by} is to revert this")
    return None


def _contest(event: Event, task: Task) -> Row | None:
    match event:
        case e.EntrantsNamed():
            return Row("TASK", f"Best of {len(event.entrants)}: {listing([f'#{n}' for n in event.entrants], 8)}")
        case e.Entered():
            return Row("TASK", f"An entrant of Task {event.parent}")
        case e.EntryFinished():
            return Row("TASK", f"Done: its work waits on {task.begun.branch} to be judged", "good")
        case e.JudgeUndecided():
            return Row("CRITIC", f"The judge chose no winner: {event.reason}", "waiting")
        case e.WinnerChosen():
            return Row("TASK", f"Entrant #{event.entrant} wins. {event.reason}", "good")
        case e.WorkHandedOver():
            return Row("TASK", f"Won: Task {task.parent} merges its work", "good")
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


def _git(event: Event, task: Task) -> Row | None:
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


def _ticket(event: Event, task: Task) -> Row | None:
    issue = f"issue {task.ticket.ref}" if task.ticket else "the issue"
    match event:
        case e.TicketMirrored(ticket=ticket):
            labels = f", labelled {listing(ticket.labels, 10)}" if ticket.labels else ""
            return Row("TRACKER", f"Mirrors {issue}{labels}" if ticket.open else f"The tracker closed {issue}")
        case e.TicketWithdrawn():
            return Row("TRACKER", "A draft again: there is nothing in it for agents")
        case e.TicketReopened():
            return Row("TRACKER", f"The tracker reopened {issue}")
        case e.TicketMarked():
            return Row("TRACKER", f"{event.mark.capitalize()} {issue}")
        case e.TicketWriteFailed():
            return Row("TRACKER", f"Could not update {issue}, and will try again: {event.reason}", "waiting")
    return None


def _epic(event: Event, task: Task) -> Row | None:
    match event:
        case e.MembersChanged():
            return Row("EPIC", f"Members: {listing([f'#{member}' for member in event.members], 30) or 'none'}")
        case e.EpicJoined():
            return Row("EPIC", f"A Member of Epic {event.epic}" if event.epic else "Left its Epic")
        case e.EpicBranchCut():
            return Row("GIT", f"Created {event.branch} at {event.commit[:8]}")
        case e.EpicRefreshed():
            return Row("GIT", f"Refreshed from the base at {event.onto[:8]}")
        case e.RefreshConflicted():
            return Row("GIT", f"The Refresh conflicts in {listing(event.paths)}: see Task {event.by}", "waiting")
    return None


def _proposal(event: Event, task: Task) -> Row | None:
    match event:
        case e.ProposalOrdered():
            return Row("FORGE", "Proposing the work")
        case e.PullRequestOpened(pull_request=opened):
            return Row("FORGE", f"Pushed {opened.head[:8]}" + (f" to {opened.url}" if opened.url else ""), "good")
        case e.ProposalHeld() if event.hold:
            return Row("FORGE", event.hold.reason, "waiting")
        case e.PullRequestMerged():
            return Row("FORGE", f"The pull request was merged into {event.base} as {event.commit[:8]}", "good")
    return None


_NARRATORS = {
    "task": _task,
    "attempt": _attempt,
    "git": _git,
    "merge": _merge,
    "contest": _contest,
    "ticket": _ticket,
    "epic": _epic,
    "proposal": _proposal,
}
