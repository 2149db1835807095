"""Bulk: Archive files, transcripts and a Task's diff. Plain routes carry these far faster than GraphQL."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine
from contextlib import asynccontextmanager
from dataclasses import dataclass
from functools import partial

import msgspec
from starlette.requests import Request
from starlette.responses import FileResponse, PlainTextResponse, Response, StreamingResponse
from starlette.routing import Route

from api.backend import Backend
from api.events import UNBUFFERED, whole_number
from domain.archive import Folder
from domain.errors import NotFoundError
from domain.tasks.fold import TASK
from domain.tasks.state import Task
from processes.harness_logs import harness_logs

_TEXT = "text/plain; charset=utf-8"


@dataclass(frozen=True)
class Found:
    """A file of an Archive. `complete` returns once nothing more will be written to it."""

    owner: str
    folder: Folder
    being_written: bool
    complete: Callable[[], Coroutine[None, None, object]]


def archive_routes(prefix: str, locate: Callable[[int, str], Awaitable[Found]]) -> list[Route]:
    """Under `prefix`, each owner's files as they are and, for a transcript, as Updates."""

    async def find(request: Request) -> tuple[Found, str, int]:
        name = request.path_params["name"]
        found = await locate(request.path_params["owner"], name)
        if not (found.folder.path(name).is_file() or found.being_written or _follows(request)):
            raise NotFoundError(f"{found.owner} has no file {name!r}. Its `files` lists those it has.")
        return found, name, whole_number("An offset", request.query_params.get("offset", "0"))

    @asynccontextmanager
    async def growth(request: Request, found: Found) -> AsyncIterator[Callable[[], bool]]:
        complete = asyncio.create_task(found.complete())
        try:
            yield lambda: _follows(request) and not complete.done()
        finally:
            complete.cancel()

    async def file(request: Request) -> Response:
        found, name, offset = await find(request)
        if not (offset or found.being_written or _follows(request)):
            return FileResponse(found.folder.path(name), media_type=_TEXT, headers=UNBUFFERED)

        async def chunks() -> AsyncIterator[bytes]:
            async with growth(request, found) as growing:
                async for chunk in found.folder.follow(name, offset, growing):
                    yield chunk

        return StreamingResponse(chunks(), media_type=_TEXT, headers=UNBUFFERED)

    async def updates(request: Request) -> Response:
        found, name, offset = await find(request)

        async def batches() -> AsyncIterator[bytes]:
            async with growth(request, found) as growing:
                async for batch, reached in found.folder.updates(name, offset, growing):
                    yield msgspec.json.encode({"updates": batch, "offset": reached}) + b"\n"

        return StreamingResponse(batches(), media_type="application/x-ndjson", headers=UNBUFFERED)

    return [
        Route(prefix + "/{owner:int}/files/{name:path}", file),
        Route(prefix + "/{owner:int}/updates/{name:path}", updates),
    ]


def routes(backend: Backend) -> list[Route]:
    async def locate(task_id: int, name: str) -> Found:
        task = await backend.journal.load(TASK, task_id)
        complete = partial(backend.journal.until, TASK, task.id, lambda now: not _being_written(now, name))
        return Found(
            f"Task {task.id}", backend.archive.of(task.workspace, task.id), _being_written(task, name), complete
        )

    async def diff(request: Request) -> Response:
        task = await backend.journal.load(TASK, request.path_params["task"])
        text = await backend.diffs.of(task, task.scope(await backend.journal.setup()))
        return PlainTextResponse(text + "\n" if text else "", headers=UNBUFFERED)

    async def harness_log(request: Request) -> Response:
        task, name = await backend.journal.load(TASK, request.path_params["task"]), request.path_params["name"]
        logs = await harness_logs(task, await backend.journal.setup(), backend.archive)
        if not (log := next((log for log in logs if log.name == name), None)):
            raise NotFoundError(f"Task {task.id} has no harness log {name!r}. `harnessLogs` lists those it has.")
        source = {"Harmonic-Source": "archive" if log.from_archive else "harness"}
        return StreamingResponse(log.content, media_type=_TEXT, headers=UNBUFFERED | source)

    return [
        Route("/tasks/{task:int}/harness-logs/{name:path}", harness_log),
        *archive_routes("/tasks", locate),
        Route("/tasks/{task:int}/diff", diff),
    ]


def _follows(request: Request) -> bool:
    return request.query_params.get("follow") in ("1", "true")


def _being_written(task: Task, name: str) -> bool:
    return task.order is not None and name.startswith(task.order.file(""))
