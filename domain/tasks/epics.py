"""Epics. One waits for its Members as a Task waits for its blockers, and then verifies and merges the whole."""

from collections.abc import Sequence
from typing import Any

from domain.errors import RefusedError
from domain.log import Event, Events
from domain.setup import settings as s
from domain.tasks import events as e
from domain.tasks.commands import require
from domain.tasks.state import Epic, State, Task
from domain.text import listing


def of(task: Task) -> Epic:
    if task.epic is None:
        raise RefusedError(f"Task {task.id} is no Epic. `harmonic epic list` shows those there are.")
    return task.epic


def join(task: Task, epic: Task | None) -> Events:
    """With no `epic`, the Task leaves the one it is in."""
    require(task, "moved", State.DRAFT, State.READY, State.ESCALATED, State.CANCELLED)
    if task.ticket:
        raise RefusedError(f"Task {task.id} mirrors an issue. Change its parent in the tracker.")
    if task.site or task.epic or task.parent:
        raise RefusedError(f"Task {task.id} {'is an Epic' if task.epic else 'has begun'}, so it cannot be moved.")
    if epic:
        of(epic)
        require(epic, "joined", State.DRAFT, State.READY)
        if epic.workspace != task.workspace:
            raise RefusedError(f"Epic {epic.id} is in the Workspace {epic.workspace!r}. Its Members must be too.")
    wanted = epic.id if epic else None
    events: list[Event] = [e.EpicJoined(wanted, left=task.member_of)] if wanted != task.member_of else []
    if epic and epic.id in task.blockers and set(task.blockers) & set(of(epic).members):  # As an outsider, it had to.
        events.append(e.TaskEdited(blockers=tuple(id_ for id_ in task.blockers if id_ != epic.id)))
    return events


def await_whole(task: Task, epic_id: int) -> Events:
    """One of its blockers has joined an Epic, and that work now reaches the base only with the whole."""
    if task.epic or task.finished or epic_id in (task.member_of, *task.blockers):
        return []
    return [e.TaskEdited(blockers=tuple(sorted((*task.blockers, epic_id))))]


def muster(epic: Task, candidates: Sequence[Task]) -> Events:
    """Bring an Epic in line with its Members. A cancelled one is not waited for."""
    members = sorted((task for task in candidates if task.member_of == epic.id), key=lambda task: task.id)
    ids = tuple(task.id for task in members)
    events: list[Event] = [e.MembersChanged(ids)] if ids != of(epic).members else []
    if epic.finished:
        return events
    awaited = tuple(task.id for task in members if task.state is not State.CANCELLED)
    events += [e.TaskEdited(blockers=awaited)] if awaited != epic.blockers else []
    # A parent issue whose children are all people's work is not Harmonic's to verify or close.
    ours = any(task.attempts or task.state is State.READY for task in members if task.state is not State.CANCELLED)
    if epic.state is State.DRAFT and ours:
        events.append(e.TaskQueued())
    elif epic.state is State.READY and not ours and not epic.attempts:
        events.append(e.TicketWithdrawn())
    return events


def refresher(epic: Task, task_id: int, base: str, commit: str, paths: Sequence[str], route: dict[str, Any]) -> Events:
    """The Member that resolves a Refresh's conflicts. It runs on the Epic's own route.

    Its prompt has none of an issue's words, since nobody has yet asked the tracker who wrote them.
    """
    title = f"Refresh Epic {epic.id} from {base}"
    named = f"Epic {epic.id}" if epic.ticket else f"the Epic “{epic.title}”"
    prompt = f"Merge {base} ({commit}) into this branch of {named}. They conflict in {listing(paths)}."
    pins = epic.pins | route | {s.ISOLATION.key: "worktree", s.PRIORITY.key: "high"}
    return [
        e.TaskCreated(task_id, epic.workspace, title, prompt, False, pins, ()),
        e.EpicJoined(epic.id, merges_in=commit),
    ]
