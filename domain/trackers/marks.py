"""What Harmonic owes a tracker: a claim, a release, or a comment and a close."""

from typing import Literal

from domain.tasks.state import State, Task

Mark = Literal["claimed", "released", "closed"]


def owed(task: Task) -> tuple[Mark, str | None] | None:
    """What the tracker should be told now, and the comment that goes with it."""
    if task.ticket is None or not task.ticket.open:
        return None
    mark: Mark | None = None
    comment = None
    if task.state is State.WORKING and not task.epic:
        mark = "claimed"
    elif task.state is State.DONE and task.attempts:
        left = task.site and task.site.isolation == "worktree" and not task.merge_commit
        mark, comment = "released" if left else "closed", _closing_words(task, bool(left))
    elif task.state is State.CANCELLED and task.closed:
        mark, comment = "closed", f"Closed by an operator of Harmonic (Task {task.id})."
    elif task.state in (State.ESCALATED, State.CANCELLED, State.DRAFT) and task.ticket_mark == "claimed":
        mark = "released"
    return (mark, comment) if mark and mark != task.ticket_mark else None


def _closing_words(task: Task, left: bool) -> str:
    by = f"Harmonic ({'Epic' if task.epic else 'Task'} {task.id})"
    if left:
        return f"{by} left its work on the branch `{task.begun.branch}`."
    if task.merge_commit:
        checks = "Its checks passed." if task.verified else "It was not verified."
        return f"{by} merged this into `{task.attempt.plan.base}` as {task.merge_commit}. {checks}"
    return f"{by} finished this."
