"""The log as a stream."""

import asyncio
from collections.abc import AsyncIterator
from typing import Any

import msgspec
from starlette.requests import Request
from starlette.responses import Response, StreamingResponse
from starlette.routing import Route

from domain.errors import InvalidError
from domain.log import Entry, Log, within
from projections.events import task_of

_PAGE = 500
_KEEP_ALIVE_SECONDS = 15


def start_after(log: Log, after: int | None) -> int:
    """With no position, a subscriber gets what happens from now on."""
    return log.head if after is None else within(log, after)


async def pages(log: Log, after: int) -> AsyncIterator[list[Entry]]:
    """Each subscriber pulls at its own pace, so a slow one costs no memory and misses nothing."""
    while True:
        await log.wait(after)
        page = await log.read(after, _PAGE)
        after = page[-1].position
        yield page


def data_of(entry: Entry) -> dict[str, Any]:
    data: dict[str, Any] = msgspec.to_builtins(entry.event)
    del data["type"]
    return data


def routes(log: Log) -> list[Route]:
    async def events(request: Request) -> Response:
        given = request.headers.get("last-event-id") or request.query_params.get("after")
        after = start_after(log, None if given is None else whole_number("A position", given))
        return StreamingResponse(_frames(log, after), media_type="text/event-stream", headers=UNBUFFERED)

    return [Route("/events", events)]


UNBUFFERED = {"Cache-Control": "no-store", "X-Accel-Buffering": "no", "X-Content-Type-Options": "nosniff"}


def whole_number(what: str, text: str) -> int:
    if not (text.isascii() and text.isdigit() and len(text) < 19):
        raise InvalidError(f"{what} is a whole number, not {text[:40]!r}.")
    return int(text)


async def _frames(log: Log, after: int) -> AsyncIterator[bytes]:
    yield b"retry: 1000\n\n"
    while True:
        try:
            async with asyncio.timeout(_KEEP_ALIVE_SECONDS):
                await log.wait(after)
        except TimeoutError:
            yield b": still here\n\n"
            continue
        page = await log.read(after, _PAGE)
        after = page[-1].position
        yield b"".join(b"id: %d\ndata: %b\n\n" % (entry.position, _json(entry)) for entry in page)


def _json(entry: Entry) -> bytes:
    return msgspec.json.encode(
        {
            "position": entry.position,
            "type": entry.event.topic(),
            "at": entry.at.isoformat(),
            "actor": entry.actor,
            "cause": entry.cause,
            "correlation": entry.correlation,
            "taskId": task_of(entry),
            "data": data_of(entry),
        }
    )
