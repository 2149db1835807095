"""A Task as a whole, and what an operator does to it."""

from datetime import datetime

from domain.tasks import events as e
from domain.tasks.fold.changes import Changes, cut_short, reopened, resting, with_attempt
from domain.tasks.state import (
    Extension,
    Failure,
    Hold,
    Message,
    State,
    Task,
)


def of_task(task: Task, event: e.TaskEvent, at: datetime) -> Changes:
    match event:
        case e.FilesArchived():
            return {"files": task.files + event.files}
        case e.TaskStarted():
            return {"state": State.WORKING, "runs": event.run, "parked": None, "hold": None, "quota_of": None}
        case e.TaskDone():
            return resting(State.DONE) | {"by_hand": False} | cut_short(task, "cancelled", at)
        case e.TaskEdited():
            return {name: value for name in event.__struct_fields__ if (value := getattr(event, name)) is not None}
        case e.TaskQueued():
            return {"state": State.READY}
        case e.RunRequested():
            return {"by_hand": True}
        case e.TaskParked():
            return resting(State.READY) | {"parked": event.step} | reopened(task)
        case e.TaskEscalated():
            stopped = {"hold": Hold(event.reason), "stopped_at": task.stopped_at}
            return resting(State.ESCALATED) | stopped | cut_short(task, "escalated", at)
        case e.TaskCancelled():
            site = task.site if task.site and task.site.isolation == "worktree" else None
            return resting(State.CANCELLED) | {"by_hand": False, "site": site} | cut_short(task, "cancelled", at)
        case e.TaskClosed():
            return {"closed": True}
        case e.TaskDeleted():
            return {"deleted": True}
        case e.ReviewRequested():
            return resting(State.REVIEW)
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
            return resting(State.PAUSED) | {"parked": event.step} | (reopened(task) if event.step else {})
        case e.TaskResumed():
            return {"pausing": False} | ({"state": State.READY, "by_hand": True} if task.state is State.PAUSED else {})
        case e.TaskRetried():
            afresh = {"spent": 0, "guidance": event.guidance, "keep_session": event.keep_session, "closed": False}
            return resting(State.READY) | afresh | cut_short(task, "cancelled", at)
        case e.TaskAccepted():
            waived = (*task.attempt.waived, event.waived) if event.waived else task.attempt.waived
            return {"by_hand": True} | with_attempt(task, accepted=True, waived=waived, nudged=True, failure=None)
        case e.TaskRejected():
            failure = Failure(event.reason, findings=event.comments)
            rejected = with_attempt(task, outcome="rejected", ended_at=at, failure=failure)
            return resting(State.READY) | {"spent": 0} | rejected
        case e.TaskExtended(extension=more):
            had = task.extension
            timed = with_attempt(task, extra_minutes=task.attempt.extra_minutes + more.minutes) if more.minutes else {}
            return {"extension": Extension(0, had.dollars + more.dollars, had.tokens + more.tokens)} | timed
        case e.RevertRequested():
            return {"reverted_by": event.by}
        case e.RevertAssigned():
            return {"reverts": event.commit}
    return {}
