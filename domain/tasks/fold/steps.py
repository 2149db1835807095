"""An Attempt, its worktree and its merge."""

from datetime import datetime

from msgspec.structs import replace

from domain.costs import with_spend
from domain.tasks import events as e
from domain.tasks.fold.changes import Changes, resting, with_attempt, without_branch
from domain.tasks.state import (
    Attempt,
    Message,
    Question,
    Session,
    Site,
    State,
    Task,
)
from domain.tasks.steps import Turn, Verify


def of_attempt(task: Task, event: e.TaskEvent, at: datetime) -> Changes:
    match event:
        case e.StepOrdered(order=order):
            ordered = {"order": order, "orders": order.number, "ordered_at": at, "question": None}
            return ordered | with_attempt(task, **_ordered(task.attempt, event))
        case e.AttemptStarted():
            attempts = (*task.attempts, Attempt(event.number, event.plan, at))
            return {"attempts": attempts, "keep_session": False, "contest": task.contest if task.site else None}
        case e.SessionOpened():
            return {"session": Session(event.id, task.attempt.number, at)}
        case e.TurnEnded():
            used = {"session": task.session and replace(task.session, used_at=at)}
            return used | with_attempt(task, last_words=event.last_words or task.attempt.last_words)
        case e.TokensUsed():
            index = event.attempt - 1
            spent = replace(task.attempts[index], spending=with_spend(task.attempts[index].spending, event.spend))
            return {"attempts": (*task.attempts[:index], spent, *task.attempts[index + 1 :])}
        case e.CandidateTaken(candidate=candidate):
            return with_attempt(task, candidate=candidate, end_commit=candidate.head, conflicts=())
        case e.CheckEnded():
            return with_attempt(task, results=(*task.attempt.results, event.result))
        case e.AttemptPassed():
            return with_attempt(task, outcome="passed", ended_at=at, end_commit=event.head)
        case e.AttemptFailed():
            failed = with_attempt(task, outcome="failed", ended_at=at, failure=event.failure)
            # If it was the agent itself that broke down, its Session is not worth going on with.
            session = None if task.order and isinstance(task.order.step, Turn) else task.session
            kept = {"spent": task.spent + 1, "pausing": task.pausing, "session": session}
            return resting(State.READY) | kept | failed
        case e.StepInterrupted():
            return with_attempt(task, faults=task.attempt.faults + 1)
        case e.QuotaMet():
            return {"quota_of": event.harness} | with_attempt(task, faults=task.attempt.faults + 1)
        case e.FinishDeclared():
            return with_attempt(task, finish_summary=event.summary)
        case e.GuardrailTripped():
            return {"stopped_at": event.resume_with}
        case e.LoopNoticed():
            nudge = Message(event.number, "loop", "", at)
            return {"messages": (*task.messages, nudge)} | with_attempt(task, loop_nudged=True)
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


def of_git(task: Task, event: e.TaskEvent, at: datetime) -> Changes:
    match event:
        case e.WorktreeLeased():
            return {"worktree": event.path, "furnished": False}
        case e.WorktreeReleased():
            return {"worktree": None}
        case e.Furnished():
            return {"furnished": event.result.passed}
        case e.BranchCreated():
            site = Site("worktree", event.branch, event.commit, event.commit)
            return {"site": site} | with_attempt(task, start_commit=event.commit)
        case e.CheckoutEntered():
            site = task.site or Site("direct", event.branch, event.commit, event.commit, event.dirty)
            return {"site": site} | with_attempt(task, start_commit=event.commit)
        case e.CaughtUp() if task.site:
            moved = {
                "site": replace(task.site, based_on=event.onto),
                "furnished": task.furnished and event.how == "current",
            }
            return moved | with_attempt(task, start_commit=task.attempt.start_commit or event.onto)
        case e.ConflictsFound():
            turns = 0 if event.fresh else task.attempt.conflict_turns
            return with_attempt(task, conflicts=event.paths, conflict_turns=turns)
        case e.WorkKept():
            return {"kept_refs": tuple(dict.fromkeys((*task.kept_refs, event.ref)))}
        case e.BranchDeleted():
            return without_branch(task, event.branch)
    return {}


def of_merge(task: Task, event: e.TaskEvent, at: datetime) -> Changes:
    match event:
        case e.MergeQueued():
            return resting(State.MERGING) | with_attempt(task, outcome="passed")
        case e.PublishBegan():
            return {"publishing": event.commit}
        case e.PublishAbandoned():
            return {"publishing": None}
        case e.Merged() if event.commit != task.attempt.end_commit:
            return {"merge_commit": event.commit}
        case e.MergeHeld():
            return {"hold": event.hold}
    return {}
