"""Every Attempt on one clock. fleet.js moves the playhead, and shows the board as it stood."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import BaseRoute

from api.backend import Backend
from api.console.asking import time_in
from api.console.render import page, render, workspace_of
from domain.errors import InvalidError
from domain.setup.state import WorkspaceAdded
from domain.tasks.state import Attempt, Task
from projections import events, fleet
from projections.projection import MAX_PAGE, Database

_MOST = 400
_FITTED = timedelta(days=1)
"""With no range chosen, the clock fits the latest work, back to this long before it ended."""
_LEAST_MARGIN = timedelta(seconds=1)
_BEGINNING = datetime(2000, 1, 1, tzinfo=UTC)


@dataclass(frozen=True)
class Bar:
    task: Task
    attempt: Attempt
    start: datetime
    end: datetime


def routes(backend: Backend) -> list[BaseRoute]:
    return [page(backend, "/fleet", _fleet)]


async def _fleet(backend: Backend, request: Request) -> Response:
    now, since, until = datetime.now(UTC), time_in(request, "since"), time_in(request, "until")
    if since and since >= (until or now):
        raise InvalidError("The range starts after it ends. Give an earlier start.")
    async with backend.views.read() as db:
        found = await fleet.attempted(db, workspace_of(request), since or _BEGINNING, until or now, _MOST)
        first = await _first_position(backend, db, workspace_of(request))
    bars = [
        Bar(task, attempt, attempt.started_at, attempt.ended_at or now)
        for task in {task.id: task for task in found}.values()
        for attempt in task.attempts
    ]
    since, until = (since, until or now) if since else _fitted(bars, until, now)
    shown = [bar for bar in bars if bar.start <= until and bar.end >= since]
    cut = len(found) == _MOST and found[-1].attempts[0].started_at > since
    context: dict[str, Any] = {
        "since": since,
        "until": until,
        "now": now,
        "lanes": _lanes(shown),
        "shown": len(shown),
        "cut": cut,
    }
    return await render(backend, request, "fleet.html", at=time_in(request, "at"), first=first, **context)


async def _first_position(backend: Backend, db: Database, workspace: str | None) -> int:
    """A Workspace has no board before it was added."""
    positions = await events.positions(db, events.Filter(types=[WorkspaceAdded.topic()]), 0, backend.log.head, MAX_PAGE)
    added = await backend.log.at(positions) if workspace else ()
    return next((e.position for e in added if isinstance(e.event, WorkspaceAdded) and e.event.name == workspace), 0)


def _fitted(bars: list[Bar], until: datetime | None, now: datetime) -> tuple[datetime, datetime]:
    end = until or max((bar.end for bar in bars), default=now)
    start = min((bar.start for bar in bars if end - _FITTED < bar.end and bar.start < end), default=end - _FITTED)
    start = max(start, end - _FITTED)
    margin = max((end - start) / 30, _LEAST_MARGIN)
    return start - margin, until or min(end + margin, now)


def _lanes(bars: list[Bar]) -> dict[str, list[list[Bar]]]:
    """By Workspace, as few lanes as hold the bars. A Task keeps its lane when it can."""
    packed: dict[str, list[list[Bar]]] = defaultdict(list)
    for bar in sorted(bars, key=lambda bar: bar.start):
        lanes = packed[bar.task.workspace]
        free = [lane for lane in lanes if lane[-1].end <= bar.start]
        if free:
            max(free, key=lambda lane: lane[-1].task.id == bar.task.id).append(bar)
        else:
            lanes.append([bar])
    return dict(sorted(packed.items()))
