"""Changes to a Task that several events make."""

from datetime import datetime
from typing import Any

from msgspec.structs import replace

from domain.tasks.state import (
    State,
    Task,
)

Changes = dict[str, Any]


def resting(state: State) -> Changes:
    """No step is due, and nothing from the state before still applies."""
    cleared = dict.fromkeys(("order", "parked", "hold", "publishing", "question", "stopped_at"))
    return cleared | {"state": state, "pausing": False}


def reopened(task: Task) -> Changes:
    return with_attempt(task, outcome="running", ended_at=None)


def cut_short(task: Task, outcome: str, at: datetime) -> Changes:
    running = task.attempts and task.attempt.outcome == "running"
    return with_attempt(task, outcome=outcome, ended_at=at) if running else {}


def without_branch(task: Task, branch: str) -> Changes:
    return {"site": None, "kept_refs": tuple(ref for ref in task.kept_refs if ref != f"refs/heads/{branch}")}


def with_attempt(task: Task, **changes: Any) -> Changes:
    return {"attempts": (*task.attempts[:-1], replace(task.attempt, **changes))}
