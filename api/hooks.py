"""A team's webhook entry points. The token in the URL is the caller's whole authentication."""

import time
from collections import defaultdict, deque

import msgspec
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import BaseRoute, Route

from api.backend import Backend
from api.guard import refusal
from domain.errors import InvalidError
from processes.requests import Request as Command
from projections import teams

MAX_BYTES = 256 * 1024
MAX_A_MINUTE = 60
MAX_UNFINISHED = 100


def routes(backend: Backend) -> list[BaseRoute]:
    recent: dict[tuple[str, str], deque[float]] = defaultdict(lambda: deque(maxlen=MAX_A_MINUTE))

    async def fire(request: Request) -> Response:
        name, hook, token = (request.path_params[part] for part in ("team", "hook", "token"))
        definition = await backend.teams.admit_hook(name, hook, token)
        times, now = recent[name, hook], time.monotonic()
        if len(times) == MAX_A_MINUTE and now - times[0] < 60:
            return _later(f"A hook fires {MAX_A_MINUTE} times a minute at most.")
        times.append(now)
        body = bytearray()
        async for chunk in request.stream():
            if len(body := body + chunk) > MAX_BYTES:
                return refusal(413, "INVALID", f"A payload can have {MAX_BYTES:,} bytes. Send less.")
        async with backend.views.read() as db:
            if len(await teams.unfinished(db, name)) >= MAX_UNFINISHED:
                return _later(f"The team has {MAX_UNFINISHED} runs that have not ended.")
        given = definition.hooks[hook].input | {
            k: v for k, v in _fields(body).items() if k in definition.input and v is not None
        }
        run = await backend.teams.start(Command(backend.journal, f"hook:{hook}"), name, given, f"hook:{hook}")
        return JSONResponse({"run": run}, 202)

    return [Route("/hooks/{team}/{hook}/{token}", fire, methods=["POST"])]


def _fields(body: bytearray) -> dict[str, object]:
    try:
        payload = msgspec.json.decode(body.removeprefix(b"\xef\xbb\xbf") or b"{}")
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise InvalidError(f"The payload is not JSON ({error}).") from None
    return payload if isinstance(payload, dict) else {}


def _later(why: str) -> Response:
    response = refusal(429, "UNAVAILABLE", f"{why} Try again later.")
    response.headers["Retry-After"] = "60"
    return response
