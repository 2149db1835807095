"""How the service itself is doing."""

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import BaseRoute

from api.backend import Backend
from api.console.asking import ask
from api.console.render import page, render, workspace_of
from projections import fleet

_WORKTREES = 200
_QUERY = """{
    scheduledJobs { name title cron running nextRun lastRun lastOk lastResult }
    suspensions { subject name until }
    apiKeys: keys { name readOnly createdAt }
    processes { name position error }
    head: position
}"""


def routes(backend: Backend) -> list[BaseRoute]:
    return [page(backend, "/operations", _operations)]


async def _operations(backend: Backend, request: Request) -> Response:
    holders = None
    if not backend.supervisor.health["views"].error:  # Reading would wait for them, and this page is where that shows.
        async with backend.views.read() as db:
            holders = await fleet.with_worktrees(db, workspace_of(request), _WORKTREES)
    answer = await ask(backend, _QUERY)
    return await render(backend, request, "operations.html", holders=holders, most=_WORKTREES, **answer)
