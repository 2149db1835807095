"""The Task page, and the parts of it that are fetched when they are looked at."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import msgspec
from starlette.requests import Request
from starlette.responses import JSONResponse, PlainTextResponse, Response
from starlette.routing import BaseRoute, Route

from api.backend import Backend
from api.console import changes
from api.console.cards import Card
from api.console.formats import markdown
from api.console.render import HEADERS, fragment, page, render
from api.events import whole_number
from api.graphql.attempts import Attempt, Files
from api.graphql.export_types import Export
from api.graphql.task import Around
from domain.archive import OUTPUT, PREVIEW_CHARACTERS, TRANSCRIPT
from domain.errors import HarmonicError, InvalidError
from domain.exports.export import RETRIES, destinations
from domain.log import Events
from domain.setup.checks import Critic
from domain.setup.state import Setup
from domain.tasks import commands, contests, steering
from domain.tasks.fold import TASK
from domain.tasks.state import Extension, Task
from domain.tasks.steps import Furnish, Judge, Turn, Verify
from projections import archives, exports, tasks, timeline
from projections.projection import MAX_PAGE

_EXPORTS = 50
_MESSAGES_AT_ONCE = 200


def routes(backend: Backend) -> list[BaseRoute]:
    highlighter = ThreadPoolExecutor(1)  # Pygments loads its lexers lazily, and not safely from two threads.

    async def diff(request: Request) -> Response:
        task = await backend.journal.load(TASK, request.path_params["task"])
        text = await backend.diffs.of(task, task.scope(await backend.journal.setup()))
        only = whole_number("A file's number", asked) if (asked := request.query_params.get("file")) else None
        files = await asyncio.get_running_loop().run_in_executor(highlighter, changes.read, text, only)
        results = task.attempt.results if task.attempts else ()
        findings = [(result.name, finding) for result in results for finding in result.findings]
        return await fragment("changes.html", task=task, files=files, alone=only is not None, findings=findings)

    async def preview(request: Request) -> Response:
        task = await backend.journal.load(TASK, request.path_params["task"])
        folder = backend.archive.of(task.workspace, task.id)
        found = await asyncio.to_thread(folder.preview, request.path_params["name"])
        return PlainTextResponse(found.text if found else "This file is not in the Archive.", headers=HEADERS)

    return [
        page(backend, "/tasks/{task:int}", _task),
        Route("/tasks/{task:int}/changes", diff),
        Route("/tasks/{task:int}/previews/{name:path}", preview),
        Route("/markdown", _markdown, methods=["POST"]),
    ]


async def _markdown(request: Request) -> Response:
    """The transcript asks for just the messages that are on screen."""
    try:
        texts = msgspec.json.decode(await request.body(), type=list[str])
    except msgspec.MsgspecError:
        raise InvalidError("Send a JSON list of texts.") from None
    if len(texts) > _MESSAGES_AT_ONCE or any(len(text) > 2 * PREVIEW_CHARACTERS for text in texts):
        raise InvalidError(f"Send at most {_MESSAGES_AT_ONCE} texts, none longer than a message can be.")
    return JSONResponse(await asyncio.to_thread(lambda: [markdown(text) for text in texts]), headers=HEADERS)


async def _task(backend: Backend, request: Request) -> Response:
    task = commands.visible(await backend.journal.load(TASK, request.path_params["task"]))
    setup = await backend.journal.setup()
    members = task.epic.members if task.epic else ()
    async with backend.views.read() as db:
        related = await tasks.by_id(db, {*members, *task.blockers, *task.entrants, task.reverted_by or task.id})
        around = await Around.read(db, [task, *related.values()])
        story = await timeline.of(db, task.id, MAX_PAGE, None)
        rows = [row for _, row in story.edges]
        while story.more:
            story = await timeline.of(db, task.id, MAX_PAGE, story.edges[-1][0])
            rows += [row for _, row in story.edges]
        exported = await exports.of(db, task.id, _EXPORTS)
        archive = await archives.of(db, task.id)
    files, scope = Files(task, backend.archive.of(task.workspace, task.id)), task.scope(setup)
    entrants = [related[entrant] for entrant in (task.contest.entrants if task.contest else ())]
    context: dict[str, Any] = {
        "task": task,
        "card": Card.of(task, setup, around),
        "can": _possible(task, setup, related),
        "attempts": [Attempt.of(attempt, files, setup) for attempt in task.attempts],
        "transcripts": _transcripts(task),
        "running": _running_command(task),
        "blockers": [related[blocker] for blocker in task.blockers if blocker not in members],
        "members": [Card.of(related[member], setup, around) for member in members],
        "related": list(related),
        "entrants": [Card.of(entrant, setup, around) for entrant in entrants],
        "pickable": [entrant.id for entrant in entrants if _tried(contests.pick, task, entrant)],
        "timeline": rows,
        "exports": [Export.of(export) for _, export in exported.edges],
        "destinations": destinations(scope),
        "retries": len(RETRIES),
        "archive": archive,
        "harnesses": scope.harnesses,
    }
    return await render(backend, request, "task.html", 200, workspace=task.workspace, **context)


def _tried(rule: Callable[..., Events], *arguments: object) -> Events | None:
    """What a rule would record, or None if it refuses."""
    try:
        return rule(*arguments)
    except HarmonicError:
        return None


def _possible(task: Task, setup: Setup, related: dict[int, Task]) -> set[str]:
    """A button is offered if its rule, tried now, would do something. So the page cannot disagree with the rules."""
    trials: dict[str, tuple[Any, ...]] = {
        "queue": (commands.queue,),
        "run": (commands.run, [related[blocker] for blocker in task.blockers]),
        "retry": (commands.retry, None),
        "cancel": (commands.cancel,),
        "delete": (commands.delete,),
        "steer": (steering.steer, "words"),
        "pause": (steering.pause,),
        "resume": (steering.resume,),
        "accept": (steering.accept,),
        "reject": (steering.reject, "words"),
        "extend": (steering.extend, Extension(dollars=1)),
        "close": (steering.close,),
        "answer": (steering.answer, True),
        "revert": (steering.revert, 0, related[task.reverted_by] if task.reverted_by else None),
    }
    possible = {name for name, (rule, *more) in trials.items() if _tried(rule, task, *more)}
    return possible if _tried(commands.edit, task, setup, commands.Draft(pins={})) is None else possible | {"edit"}


def _transcripts(task: Task) -> dict[str, list[tuple[str, str]]]:
    """By speaker, each turn's heading and file."""
    found: dict[str, list[tuple[str, str]]] = {"Agent": []}
    for attempt in task.attempts:
        for order in attempt.orders:
            speaker, heading = None, f"Attempt {attempt.number}"
            match order.step:
                case Turn(purpose=purpose):
                    speaker, heading = "Agent", f"{heading} · {purpose}"
                case Verify(index=index) if isinstance(check := attempt.plan.checks[index], Critic):
                    speaker = f"Critic {check.name}"
                case Judge():
                    speaker = "Judge"
            if speaker:
                found.setdefault(speaker, []).append((heading, order.file(TRANSCRIPT)))
    return found


def _running_command(task: Task) -> tuple[str, str] | None:
    """Its name, and the file that its output goes to."""
    if task.order is None:
        return None
    match task.order.step:
        case Furnish():
            return "setup", task.order.file(OUTPUT)
        case Verify(index=index) if not isinstance(check := task.attempt.plan.checks[index], Critic):
            return check.name, task.order.file(OUTPUT)
    return None
