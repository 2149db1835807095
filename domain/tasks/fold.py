"""How each event changes a Task. Applying never refuses."""

from datetime import datetime
from typing import Any

from msgspec.structs import replace

from domain.log import Aggregate
from domain.tasks import events as e
from domain.tasks.state import Attempt, Hold, Site, State, Task
from domain.tasks.steps import Turn, Verify

Changes = dict[str, Any]


def evolve(task: Task, event: e.TaskEvent, at: datetime) -> Task:
    if isinstance(event, e.TaskCreated):
        state = State.DRAFT if event.draft else State.READY
        return Task(event.id, event.workspace, event.title, event.prompt, state, event.pins, event.blockers, at, at)
    changes = _FOLDS[event.topic().partition(".")[0]](task, event, at)
    return replace(task, updated_at=at, **changes)


def _task(task: Task, event: e.TaskEvent, at: datetime) -> Changes:
    match event:
        case e.FilesArchived():
            return {"files": task.files + event.files}
        case e.TaskStarted():
            return {"state": State.WORKING, "runs": event.run, "parked": None, "hold": None}
        case e.TaskDone():
            return _resting(State.DONE) | {"by_hand": False}
        case e.TaskEdited():
            return {name: value for name in event.__struct_fields__ if (value := getattr(event, name)) is not None}
        case e.TaskQueued():
            return {"state": State.READY}
        case e.RunRequested():
            return {"by_hand": True}
        case e.TaskRetried():
            return _resting(State.READY) | {"spent": 0, "guidance": event.guidance}
        case e.TaskParked():
            reopened = _with_attempt(task, outcome="running", ended_at=None)
            return _resting(State.READY) | {"parked": event.step} | reopened
        case e.TaskEscalated():
            return _resting(State.ESCALATED) | {"hold": Hold(event.reason)} | _cut_short(task, "escalated", at)
        case e.TaskCancelled():
            site = task.site if task.site and task.site.isolation == "worktree" else None
            return _resting(State.CANCELLED) | {"by_hand": False, "site": site} | _cut_short(task, "cancelled", at)
        case e.TaskDeleted():
            return {"deleted": True}
    return {}


def _attempt(task: Task, event: e.TaskEvent, at: datetime) -> Changes:
    match event:
        case e.StepOrdered(order=order):
            return {"order": order, "orders": order.number} | _with_attempt(task, **_ordered(task.attempt, event))
        case e.AttemptStarted():
            return {"attempts": (*task.attempts, Attempt(event.number, event.plan, at))}
        case e.TurnEnded():
            return _with_attempt(task, last_words=event.last_words or task.attempt.last_words)
        case e.CandidateTaken(candidate=candidate):
            return _with_attempt(task, candidate=candidate, end_commit=candidate.head, conflicts=())
        case e.CheckEnded():
            return _with_attempt(task, results=(*task.attempt.results, event.result))
        case e.AttemptPassed():
            return _with_attempt(task, outcome="passed", ended_at=at, end_commit=event.head)
        case e.AttemptFailed():
            failed = _with_attempt(task, outcome="failed", ended_at=at, failure=event.failure)
            return _resting(State.READY) | {"spent": task.spent + 1} | failed
        case e.StepInterrupted():
            return _with_attempt(task, faults=task.attempt.faults + 1)
    return {}


def _ordered(attempt: Attempt, event: e.StepOrdered) -> Changes:
    changes: Changes = {"orders": (*attempt.orders, event.order)}
    match event.order.step:
        case Turn("commit"):
            changes["nudged"] = True
        case Turn() if attempt.conflicts and not event.order.repeated:
            changes["conflict_turns"] = attempt.conflict_turns + 1
        case Verify(0):
            changes["results"] = ()
    return changes


def _git(task: Task, event: e.TaskEvent, at: datetime) -> Changes:
    match event:
        case e.WorktreeLeased():
            return {"worktree": event.path}
        case e.WorktreeReleased():
            return {"worktree": None}
        case e.BranchCreated():
            site = Site("worktree", event.branch, event.commit, event.commit)
            return {"site": site} | _with_attempt(task, start_commit=event.commit)
        case e.CheckoutEntered():
            site = task.site or Site("direct", event.branch, event.commit, event.commit, event.dirty)
            return {"site": site} | _with_attempt(task, start_commit=event.commit)
        case e.CaughtUp() if task.site:
            started = _with_attempt(task, start_commit=task.attempt.start_commit or event.onto)
            return {"site": replace(task.site, based_on=event.onto)} | started
        case e.ConflictsFound():
            turns = 0 if event.fresh else task.attempt.conflict_turns
            return _with_attempt(task, conflicts=event.paths, conflict_turns=turns)
        case e.WorkKept():
            return {"kept_refs": tuple(dict.fromkeys((*task.kept_refs, event.ref)))}
        case e.BranchDeleted():
            kept = tuple(ref for ref in task.kept_refs if ref != f"refs/heads/{event.branch}")
            return {"site": None, "kept_refs": kept}
    return {}


def _merge(task: Task, event: e.TaskEvent, at: datetime) -> Changes:
    match event:
        case e.MergeQueued():
            return _resting(State.MERGING)
        case e.PublishBegan():
            return {"publishing": event.commit}
        case e.PublishAbandoned():
            return {"publishing": None}
        case e.Merged():
            return {"merge_commit": event.commit}
        case e.MergeHeld():
            return {"hold": event.hold}
    return {}


def _resting(state: State) -> Changes:
    """No step is due, and nothing from the state before still applies."""
    return {"state": state, "order": None, "parked": None, "hold": None, "publishing": None}


def _cut_short(task: Task, outcome: str, at: datetime) -> Changes:
    running = task.attempts and task.attempt.outcome == "running"
    return _with_attempt(task, outcome=outcome, ended_at=at) if running else {}


def _with_attempt(task: Task, **changes: Any) -> Changes:
    return {"attempts": (*task.attempts[:-1], replace(task.attempt, **changes))}


_FOLDS = {"task": _task, "attempt": _attempt, "git": _git, "merge": _merge}

TASK = Aggregate("task", "Task", e.TaskEvent, evolve)
