"""The dependency graph. Work flows from left to right: a Task stands to the right of all that it waits for."""

from collections import defaultdict
from graphlib import TopologicalSorter

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import BaseRoute

from api.backend import Backend
from api.console.render import page, render, workspace_of
from projections import dependencies, tasks

MAX_LINKS = 500


def routes(backend: Backend) -> list[BaseRoute]:
    return [page(backend, "/graph", _graph)]


async def _graph(backend: Backend, request: Request) -> Response:
    async with backend.views.read() as db:
        found = await dependencies.links(db, workspace_of(request), MAX_LINKS + 1)
        links = found[:MAX_LINKS]
        known = await tasks.by_id(db, {task_id for link in links for task_id in link})
    drawn = {"links": links, "tasks": known, "places": arrange(links), "cut_short": len(found) > MAX_LINKS}
    return await render(backend, request, "graph.html", 200, **drawn)


def arrange(links: list[tuple[int, int]]) -> dict[int, tuple[int, int]]:
    """Each Task's column and row. Rows are given depth first, and a chain stays on one."""
    blockers, followers = defaultdict[int, list[int]](list), defaultdict[int, list[int]](list)
    for blocker, task in links:
        blockers[task].append(blocker)
        followers[blocker].append(task)
    column: dict[int, int] = {}
    for task in TopologicalSorter(blockers).static_order():
        column[task] = max((column[blocker] + 1 for blocker in blockers.get(task, ())), default=0)
    places: dict[int, tuple[int, int]] = {}
    row, previous = -1, 0
    waiting = sorted((task for task in column if column[task] == 0), reverse=True)
    while waiting:
        if (task := waiting.pop()) not in places:
            if previous not in blockers[task]:
                row += 1
            places[task], previous = (column[task], row), task
            waiting += reversed(followers[task])
    return places
