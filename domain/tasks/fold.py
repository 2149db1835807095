"""How each event changes a Task. Applying never refuses."""

from datetime import datetime
from typing import Any

from msgspec.structs import replace

from domain.costs import with_spend
from domain.log import Aggregate
from domain.setup.settings import HARNESS, MODEL
from domain.tasks import events as e
from domain.tasks.state import (
    Attempt,
    Contest,
    Epic,
    Extension,
    Failure,
    Hold,
    Message,
    Question,
    Session,
    Site,
    State,
    Task,
)
from domain.tasks.steps import Turn, Verify

Changes = dict[str, Any]


def evolve(task: Task, event: e.TaskEvent, at: datetime) -> Task:
    if isinstance(event, e.TaskCreated):
        state = State.DRAFT if event.draft else State.READY
        return Task(event.id, event.workspace, event.title, event.prompt, state, event.pins, event.blockers, at, at)
    after = replace(task, updated_at=at, **_FOLDS[event.topic().partition(".")[0]](task, event, at))
    # The clock runs while a step is due. One that was cut short is not counted, as the service may have been down.
    if task.order and task.ordered_at and after.order is not task.order and not (after.order and after.order.repeated):
        worked = after.attempt.worked_seconds + (at - task.ordered_at).total_seconds()
        return replace(after, **_with_attempt(after, worked_seconds=worked))
    return after


def _task(task: Task, event: e.TaskEvent, at: datetime) -> Changes:
    match event:
        case e.FilesArchived():
            return {"files": task.files + event.files}
        case e.TaskStarted():
            return {"state": State.WORKING, "runs": event.run, "parked": None, "hold": None, "quota_of": None}
        case e.TaskDone():
            return _resting(State.DONE) | {"by_hand": False} | _cut_short(task, "cancelled", at)
        case e.TaskEdited():
            return {name: value for name in event.__struct_fields__ if (value := getattr(event, name)) is not None}
        case e.TaskQueued():
            return {"state": State.READY}
        case e.RunRequested():
            return {"by_hand": True}
        case e.TaskParked():
            return _resting(State.READY) | {"parked": event.step} | _reopened(task)
        case e.TaskEscalated():
            stopped = {"hold": Hold(event.reason), "stopped_at": task.stopped_at}
            return _resting(State.ESCALATED) | stopped | _cut_short(task, "escalated", at)
        case e.TaskCancelled():
            site = task.site if task.site and task.site.isolation == "worktree" else None
            return _resting(State.CANCELLED) | {"by_hand": False, "site": site} | _cut_short(task, "cancelled", at)
        case e.TaskClosed():
            return {"closed": True}
        case e.TaskDeleted():
            return {"deleted": True}
        case e.ReviewRequested():
            return _resting(State.REVIEW)
        case e.BudgetReached():
            return {"stopped_at": event.resume_with}
        case e.BudgetUnenforceable():
            return {"budget_unenforced": True}
    return _steered(task, event, at)


def _steered(task: Task, event: e.TaskEvent, at: datetime) -> Changes:
    match event:
        case e.TaskSteered():
            return {"messages": (*task.messages, Message(event.number, "steer", event.text, at))}
        case e.PauseRequested():
            return {"pausing": True}
        case e.TaskPaused():
            return _resting(State.PAUSED) | {"parked": event.step} | (_reopened(task) if event.step else {})
        case e.TaskResumed():
            return {"pausing": False} | ({"state": State.READY, "by_hand": True} if task.state is State.PAUSED else {})
        case e.TaskRetried():
            afresh = {"spent": 0, "guidance": event.guidance, "keep_session": event.keep_session, "closed": False}
            return _resting(State.READY) | afresh | _cut_short(task, "cancelled", at)
        case e.TaskAccepted():
            waived = (*task.attempt.waived, event.waived) if event.waived else task.attempt.waived
            return {"by_hand": True} | _with_attempt(task, accepted=True, waived=waived, nudged=True, failure=None)
        case e.TaskRejected():
            failure = Failure(event.reason, findings=event.comments)
            rejected = _with_attempt(task, outcome="rejected", ended_at=at, failure=failure)
            return _resting(State.READY) | {"spent": 0} | rejected
        case e.TaskExtended(extension=more):
            had = task.extension
            timed = _with_attempt(task, extra_minutes=task.attempt.extra_minutes + more.minutes) if more.minutes else {}
            return {"extension": Extension(0, had.dollars + more.dollars, had.tokens + more.tokens)} | timed
        case e.RevertRequested():
            return {"reverted_by": event.by}
        case e.RevertAssigned():
            return {"reverts": event.commit}
    return {}


def _attempt(task: Task, event: e.TaskEvent, at: datetime) -> Changes:
    match event:
        case e.StepOrdered(order=order):
            ordered = {"order": order, "orders": order.number, "ordered_at": at, "question": None}
            return ordered | _with_attempt(task, **_ordered(task.attempt, event))
        case e.AttemptStarted():
            return {"attempts": (*task.attempts, Attempt(event.number, event.plan, at)), "keep_session": False}
        case e.SessionOpened():
            return {"session": Session(event.id, task.attempt.number, at)}
        case e.TurnEnded():
            used = {"session": task.session and replace(task.session, used_at=at)}
            return used | _with_attempt(task, last_words=event.last_words or task.attempt.last_words)
        case e.TokensUsed():
            index = event.attempt - 1
            spent = replace(task.attempts[index], spending=with_spend(task.attempts[index].spending, event.spend))
            return {"attempts": (*task.attempts[:index], spent, *task.attempts[index + 1 :])}
        case e.CandidateTaken(candidate=candidate):
            return _with_attempt(task, candidate=candidate, end_commit=candidate.head, conflicts=())
        case e.CheckEnded():
            return _with_attempt(task, results=(*task.attempt.results, event.result))
        case e.AttemptPassed():
            return _with_attempt(task, outcome="passed", ended_at=at, end_commit=event.head)
        case e.AttemptFailed():
            failed = _with_attempt(task, outcome="failed", ended_at=at, failure=event.failure)
            # If it was the agent itself that broke down, its Session is not worth going on with.
            session = None if task.order and isinstance(task.order.step, Turn) else task.session
            kept = {"spent": task.spent + 1, "pausing": task.pausing, "session": session}
            return _resting(State.READY) | kept | failed
        case e.StepInterrupted():
            return _with_attempt(task, faults=task.attempt.faults + 1)
        case e.QuotaMet():
            return {"quota_of": event.harness} | _with_attempt(task, faults=task.attempt.faults + 1)
        case e.FinishDeclared():
            return _with_attempt(task, finish_summary=event.summary)
        case e.GuardrailTripped():
            return {"stopped_at": event.resume_with}
        case e.LoopNoticed():
            nudge = Message(event.number, "loop", "", at)
            return {"messages": (*task.messages, nudge)} | _with_attempt(task, loop_nudged=True)
        case e.MessageDelivered():
            messages = (replace(m, delivered_at=at) if m.number == event.number else m for m in task.messages)
            return {"messages": tuple(messages)}
        case e.PermissionAsked():
            return {"question": Question(event.id, event.kind)}
        case e.PermissionAnswered() if task.question and task.question.kind == event.kind:
            return {"question": replace(task.question, allowed=event.allowed)}
    return {}


def _ordered(attempt: Attempt, event: e.StepOrdered) -> Changes:
    changes: Changes = {"orders": (*attempt.orders, event.order), "outcome": "running", "ended_at": None}
    match event.order.step:
        case Turn("commit"):
            changes["nudged"] = True
        case Turn("implement" | "resolve") if attempt.conflicts and not event.order.repeated:
            changes["conflict_turns"] = attempt.conflict_turns + 1
        case Verify(0):
            changes["results"] = ()
    return changes


def _git(task: Task, event: e.TaskEvent, at: datetime) -> Changes:
    match event:
        case e.WorktreeLeased():
            return {"worktree": event.path, "furnished": False}
        case e.WorktreeReleased():
            return {"worktree": None}
        case e.Furnished():
            return {"furnished": event.result.passed}
        case e.BranchCreated():
            site = Site("worktree", event.branch, event.commit, event.commit)
            return {"site": site} | _with_attempt(task, start_commit=event.commit)
        case e.CheckoutEntered():
            site = task.site or Site("direct", event.branch, event.commit, event.commit, event.dirty)
            return {"site": site} | _with_attempt(task, start_commit=event.commit)
        case e.CaughtUp() if task.site:
            moved = {
                "site": replace(task.site, based_on=event.onto),
                "furnished": task.furnished and event.how == "current",
            }
            return moved | _with_attempt(task, start_commit=task.attempt.start_commit or event.onto)
        case e.ConflictsFound():
            turns = 0 if event.fresh else task.attempt.conflict_turns
            return _with_attempt(task, conflicts=event.paths, conflict_turns=turns)
        case e.WorkKept():
            return {"kept_refs": tuple(dict.fromkeys((*task.kept_refs, event.ref)))}
        case e.BranchDeleted():
            return _without_branch(task, event.branch)
    return {}


def _merge(task: Task, event: e.TaskEvent, at: datetime) -> Changes:
    match event:
        case e.MergeQueued():
            return _resting(State.MERGING) | _with_attempt(task, outcome="passed")
        case e.PublishBegan():
            return {"publishing": event.commit}
        case e.PublishAbandoned():
            return {"publishing": None}
        case e.Merged():
            return {"merge_commit": event.commit}
        case e.MergeHeld():
            return {"hold": event.hold}
    return {}


def _contest(task: Task, event: e.TaskEvent, at: datetime) -> Changes:
    contest = task.contest or Contest()
    match event:
        case e.ContestOpened():
            return {"contest": Contest(), "order": None}
        case e.EntrantsNamed():
            return {"contest": Contest(event.entrants), "entrants": task.entrants + event.entrants}
        case e.EntrantSpent():
            return {"entrants_spending": with_spend(task.entrants_spending, event.spend)}
        case e.Entered():
            return {"parent": event.parent, "from_tracker": event.from_tracker}
        case e.EntryFinished():
            return _resting(State.DONE) | {"kept_refs": (*task.kept_refs, f"refs/heads/{task.begun.branch}")}
        case e.ContestClosed():
            return {"contest": replace(contest, passed=event.passed)}
        case e.WinnerChosen():
            return {"contest": replace(contest, winner=event.entrant), "order": None}
        case e.WorkAdopted(plan=plan):
            pins = task.pins | {HARNESS.key: plan.harness, MODEL.key: plan.model}
            work = {"plan": plan, "candidate": event.candidate, "waived": event.waived}
            return {"site": event.site, "pins": pins} | _with_attempt(
                task, start_commit=event.site.start_commit, **work
            )
        case e.WorkHandedOver():
            return _without_branch(task, task.begun.branch)
    return {}


def _ticket(task: Task, event: e.TaskEvent, at: datetime) -> Changes:
    match event:
        case e.TicketMirrored():
            return {"ticket": event.ticket, "from_tracker": True}
        case e.TicketWithdrawn():
            return {"state": State.DRAFT}
        case e.TicketReopened():
            site = task.site if task.site and task.site.isolation == "worktree" else None
            afresh = dict.fromkeys(("ticket_mark", "merge_commit", "pull_request", "reverted_by"))
            return _resting(State.DRAFT) | afresh | {"spent": 0, "closed": False, "site": site}
        case e.TicketDistrusted():
            return {"shown_text": event.digest}
        case e.TicketMarked() if task.ticket:
            ticket = replace(task.ticket, open=task.ticket.open and event.mark != "closed")
            return {"ticket": ticket, "ticket_mark": event.mark, "ticket_problem": None}
        case e.TicketWriteFailed():
            return {"ticket_problem": event.reason}
    return {}


def _epic(task: Task, event: e.TaskEvent, at: datetime) -> Changes:
    match event:
        case e.EpicFormed():
            return {"epic": Epic(event.ref, event.map)}
        case e.MembersChanged() if task.epic:
            return {"epic": replace(task.epic, members=event.members)}
        case e.EpicJoined():
            return {"member_of": event.epic, "merges_in": event.merges_in}
        case e.EpicBranchCut():
            return {"site": Site("worktree", event.branch, event.commit, event.commit)}
        case e.EpicRefreshed() if task.site:
            return {"site": replace(task.site, based_on=event.onto)}
        case e.RefreshConflicted() if task.epic:
            return {"epic": replace(task.epic, refresh_task=event.by)}
    return {}


def _proposal(task: Task, event: e.TaskEvent, at: datetime) -> Changes:
    match event:
        case e.ProposalOrdered():
            return _resting(State.PROPOSED) | _with_attempt(task, outcome="passed")
        case e.PullRequestOpened():
            return {"pull_request": event.pull_request}
        case e.ProposalHeld():
            return {"hold": event.hold}
        case e.FeedbackReceived():
            return {"feedback_seen": (*task.feedback_seen, event.key)}
        case e.PullRequestMerged():
            return {"merge_commit": event.commit}
    return {}


def _resting(state: State) -> Changes:
    """No step is due, and nothing from the state before still applies."""
    cleared = dict.fromkeys(("order", "parked", "hold", "publishing", "question", "stopped_at"))
    return cleared | {"state": state, "pausing": False}


def _reopened(task: Task) -> Changes:
    return _with_attempt(task, outcome="running", ended_at=None)


def _cut_short(task: Task, outcome: str, at: datetime) -> Changes:
    running = task.attempts and task.attempt.outcome == "running"
    return _with_attempt(task, outcome=outcome, ended_at=at) if running else {}


def _without_branch(task: Task, branch: str) -> Changes:
    return {"site": None, "kept_refs": tuple(ref for ref in task.kept_refs if ref != f"refs/heads/{branch}")}


def _with_attempt(task: Task, **changes: Any) -> Changes:
    return {"attempts": (*task.attempts[:-1], replace(task.attempt, **changes))}


_FOLDS = {
    "task": _task,
    "attempt": _attempt,
    "git": _git,
    "merge": _merge,
    "contest": _contest,
    "ticket": _ticket,
    "epic": _epic,
    "proposal": _proposal,
}

TASK = Aggregate("task", "Task", e.TaskEvent, evolve)
