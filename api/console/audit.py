"""The log: finding events, what caused them, and whether the record is intact."""

import json
from collections.abc import Iterator
from itertools import islice
from typing import Any

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import BaseRoute

from api.backend import Backend
from api.console.asking import ask, number_in, time_in
from api.console.render import fragment, page, render
from api.events import data_of
from domain.catalog import TOPICS
from domain.errors import HarmonicError, NotFoundError
from domain.text import one_line
from projections import events

_PAGE = 100
_CAUSES = 30
_EVENTS = f"""query($after: String, $task: Int, $type: [String!], $actor: String, $correlation: String,
        $since: DateTime, $until: DateTime) {{
    events(first: {_PAGE}, newestFirst: true, after: $after, taskId: $task, types: $type, actor: $actor,
            correlation: $correlation, since: $since, until: $until) {{
        nodes {{ position type at actor taskId data row {{ text tone }} }} pageInfo {{ hasNextPage endCursor }}
    }}
}}"""
_FILTERS = ("type", "actor", "task", "correlation", "since", "until")
_TYPES = sorted({*TOPICS, *(topic.partition(".")[0] + ".*" for topic in TOPICS)})


def routes(backend: Backend) -> list[BaseRoute]:
    return [page(backend, "/audit", _audit), page(backend, "/audit/verification", _verification)]


async def _audit(backend: Backend, request: Request) -> Response:
    typed = {name: request.query_params.get(name, "").strip() for name in _FILTERS}
    context: dict[str, Any] = {"events": None, "auditKey": backend.audit.public_key, "chain": [], "problem": None}
    try:
        context |= await ask(backend, _EVENTS, **_variables(request, typed))
        if position := number_in(request, "event"):
            context |= await _chosen(backend, position)
    except HarmonicError as error:  # Shown under the filters, which stay as they were typed.
        context["problem"] = str(error)
    return await render(backend, request, "audit.html", typed=typed, types=_TYPES, gist=_gist, **context)


def _variables(request: Request, typed: dict[str, str]) -> dict[str, Any]:
    times = {name: time.isoformat() for name in ("since", "until") if (time := time_in(request, name))}
    return times | {
        "after": request.query_params.get("after") or None,
        "task": number_in(request, "task"),
        "type": typed["type"].replace(",", " ").split(),
        "actor": typed["actor"] or None,
        "correlation": typed["correlation"] or None,
    }


async def _chosen(backend: Backend, position: int) -> dict[str, Any]:
    async with backend.views.read() as db:
        chain = await backend.log.at(await events.causes(db, position, _CAUSES + 1))
    if not chain:
        raise NotFoundError(f"There is no event {position}. The log ends at {backend.log.head}.")
    data = json.dumps(data_of(chain[0]), indent=2, ensure_ascii=False)
    return {"chain": chain, "data": data, "task_id": events.task_of(chain[0])}


def _gist(data: dict[str, Any]) -> str:
    """For an event that has no words of its own."""
    return one_line(" · ".join(islice(_facts("", data), 6)), 200)


def _facts(name: str, value: object) -> Iterator[str]:
    if isinstance(value, dict | list | tuple):
        for inner in value.items() if isinstance(value, dict) else ((name, item) for item in value):
            yield from _facts(*inner)
    elif value not in (None, ""):
        yield f"{name} {one_line(value, 40) if isinstance(value, str) else json.dumps(value)}"


async def _verification(backend: Backend, request: Request) -> Response:
    return await fragment("verification.html", report=await backend.audit.verify(None, None))
