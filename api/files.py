"""A Task's bulk: Archive files, transcripts and its diff. Plain routes carry these far faster than GraphQL."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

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


def routes(backend: Backend) -> list[Route]:
    async def find(request: Request) -> tuple[Task, Folder, str, int]:
        task = await backend.journal.load(TASK, request.path_params["task"])
        folder, name = backend.archive.of(task.workspace, task.id), request.path_params["name"]
        if not (folder.path(name).is_file() or _being_written(task, name) or _follows(request)):
            raise NotFoundError(f"Task {task.id} has no file {name!r}. Its `files` lists those it has.")
        return task, folder, name, whole_number("An offset", request.query_params.get("offset", "0"))

    @asynccontextmanager
    async def growth(request: Request, task: Task, name: str) -> AsyncIterator[Callable[[], bool]]:
        complete = asyncio.create_task(backend.journal.until(TASK, task.id, lambda t: not _being_written(t, name)))
        try:
            yield lambda: _follows(request) and not complete.done()
        finally:
            complete.cancel()

    async def file(request: Request) -> Response:
        task, folder, name, offset = await find(request)
        if not (offset or _being_written(task, name) or _follows(request)):
            return FileResponse(folder.path(name), media_type=_TEXT, headers=UNBUFFERED)

        async def chunks() -> AsyncIterator[bytes]:
            async with growth(request, task, name) as growing:
                async for chunk in folder.follow(name, offset, growing):
                    yield chunk

        return StreamingResponse(chunks(), media_type=_TEXT, headers=UNBUFFERED)

    async def updates(request: Request) -> Response:
        task, folder, name, offset = await find(request)

        async def batches() -> AsyncIterator[bytes]:
            async with growth(request, task, name) as growing:
                async for batch, reached in folder.updates(name, offset, growing):
                    yield msgspec.json.encode({"updates": batch, "offset": reached}) + b"\n"

        return StreamingResponse(batches(), media_type="application/x-ndjson", headers=UNBUFFERED)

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
        Route("/tasks/{task:int}/files/{name:path}", file),
        Route("/tasks/{task:int}/updates/{name:path}", updates),
        Route("/tasks/{task:int}/diff", diff),
    ]


def _follows(request: Request) -> bool:
    return request.query_params.get("follow") in ("1", "true")


def _being_written(task: Task, name: str) -> bool:
    return task.order is not None and name.startswith(task.order.file(""))
