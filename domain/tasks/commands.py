"""What an operator can do to a Task."""

from collections.abc import Mapping, Sequence
from typing import Any

from domain.errors import InvalidError, NotFoundError, RefusedError
from domain.log import Events, Value
from domain.setup.catalog import setting_named
from domain.setup.scope import Scope
from domain.setup.settings import ISOLATION
from domain.setup.state import Setup
from domain.tasks import events as e
from domain.tasks.state import State, Task
from domain.text import listing, one_line

MAX_TEXT = 200_000
MAX_TITLE = 120
MAX_BLOCKERS = 1000


class Draft(Value, frozen=True, kw_only=True):
    """What an operator writes, for a new Task or an edit. `reset` names settings to inherit again."""

    pins: dict[str, Any]
    prompt: str | None = None
    title: str | None = None
    reset: tuple[str, ...] = ()
    blockers: tuple[int, ...] | None = None
    epic: int | None = None


def create(task_id: int, setup: Setup, workspace: str, written: Draft, draft: bool) -> Events:
    prompt = valid_text("A prompt", written.prompt or "")
    pins = _admit(Scope(setup, workspace, {}), written.pins)
    title = _title(written.title or "") or _title(prompt)
    return [e.TaskCreated(task_id, workspace, title, prompt, draft, pins, valid_blockers(written.blockers or ()))]


def edit(task: Task, setup: Setup, written: Draft) -> Events:
    require(task, "edited", State.DRAFT, State.READY, State.PAUSED, State.ESCALATED, State.CANCELLED)
    prompt = task.prompt if written.prompt is None else valid_text("A prompt", written.prompt)
    follows_prompt = prompt != task.prompt and task.title == _title(task.prompt)
    title = _title(written.title or "") or (_title(prompt) if follows_prompt else task.title)
    reset = {setting_named(key).key for key in written.reset}
    pins = {key: value for key, value in task.pins.items() if key not in reset}
    pins |= _admit(task.scope(setup), written.pins)
    if task.site and written.pins.get(ISOLATION.key, task.site.isolation) != task.site.isolation:
        raise RefusedError(f"Task {task.id} has begun in {task.site.isolation} mode. Write a new Task instead.")
    blockers = task.blockers if written.blockers is None else valid_blockers(written.blockers)
    edited = {"title": title, "prompt": prompt, "pins": pins, "blockers": blockers}
    changes: dict[str, Any] = {name: value for name, value in edited.items() if value != getattr(task, name)}
    if task.ticket and changes.keys() - {"pins"}:
        raise RefusedError(f"Task {task.id} mirrors an issue. Change its text and its blockers in the tracker.")
    if task.epic and "blockers" in changes:
        raise RefusedError(f"Epic {task.id} waits for its Members. Give the blockers to them.")
    return [e.TaskEdited(**changes)] if changes else []


def queue(task: Task) -> Events:
    require(task, "queued", State.DRAFT)
    if task.epic:
        raise RefusedError(f"Task {task.id} is an Epic, which starts by itself once its Members are done. Queue those.")
    return [e.TaskQueued()]


def run(task: Task, blockers: Sequence[Task]) -> Events:
    if task.state is State.WORKING:
        return []
    require(task, "run", State.DRAFT, State.READY)
    if waiting := [f"#{blocker.id}" for blocker in blockers if blocker.state is not State.DONE]:
        raise RefusedError(f"Task {task.id} waits for {listing(waiting)}. Finish that first, or edit its blockers.")
    return [*(queue(task) if task.state is State.DRAFT else []), *([] if task.by_hand else [e.RunRequested()])]


def retry(task: Task, guidance: str | None, *, now: bool = False, keep_session: bool = False) -> Events:
    """`now` skips the queue. `keep_session` goes on in the last Session even if it is cold, or its Model differs."""
    require(task, "retried", State.ESCALATED, State.CANCELLED, State.REVIEW, State.PAUSED)
    retried = e.TaskRetried(valid_text("Guidance", guidance) if guidance else None, keep_session)
    return [retried, *([e.RunRequested()] if now else [])]


def cancel(task: Task) -> Events:
    require(task, "cancelled", *(state for state in State if state not in (State.DONE, State.CANCELLED)))
    if task.publishing:
        raise RefusedError(f"Task {task.id} is being merged at this moment, so it is too late to stop it.")
    return [e.TaskCancelled()]


def delete(task: Task) -> Events:
    require(task, "deleted", *State)
    return [*([] if task.finished else cancel(task)), e.TaskDeleted()]


def refuse_cycle(task_id: int, blockers_of: Mapping[int, Sequence[int]]) -> None:
    """`blockers_of` holds every Task that `task_id` waits for, directly or not."""
    if through := [other for other, blockers in blockers_of.items() if task_id in blockers]:
        loop = "itself" if through == [task_id] else f"Task {through[0]}, which waits for it"
        raise RefusedError(f"Task {task_id} would wait for {loop}. Remove one of the blockers.")


def require(task: Task, verb: str, *states: State) -> None:
    if visible(task).state not in states:
        allowed = "unfinished" if len(states) > 5 else " or ".join(states)
        raise RefusedError(f"Task {task.id} is {task.state}, and can be {verb} only when it is {allowed}.")


def visible(task: Task) -> Task:
    if task.deleted:
        raise NotFoundError(f"Task {task.id} was deleted. Its events and its Archive remain.")
    return task


def valid_text(what: str, text: str) -> str:
    if not text.strip():
        raise InvalidError(f"{what} cannot be empty. Write some words.")
    if len(text) > MAX_TEXT:
        raise InvalidError(f"{what} can have {MAX_TEXT:,} characters, not {len(text):,}. Point to a file instead.")
    if "\0" in text:
        raise InvalidError(f"{what} cannot hold a NUL character. Send text, as UTF-8.")
    return text


def _title(text: str) -> str:
    return one_line(text.strip().partition("\n")[0], MAX_TITLE)


def _admit(scope: Scope, pins: Mapping[str, Any]) -> dict[str, Any]:
    return {key: scope.admit(setting_named(key), value) for key, value in pins.items()}


def valid_blockers(ids: Sequence[int]) -> tuple[int, ...]:
    if len(ids) > MAX_BLOCKERS:
        raise InvalidError(f"A Task can have {MAX_BLOCKERS:,} blockers, not {len(ids):,}. Chain them instead.")
    return tuple(sorted(set(ids)))
