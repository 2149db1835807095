"""Every route of the console."""

from starlette.responses import Response
from starlette.routing import BaseRoute, Mount
from starlette.staticfiles import StaticFiles
from starlette.types import Scope

from api.backend import Backend
from api.console import audit, board, fleet, graph, operations, prompts, settings, shell, stats, task, teams

_PAGES = (shell, board, graph, task, fleet, stats, audit, operations, prompts, settings, teams)


class _Static(StaticFiles):
    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        response.headers["Cache-Control"] = "no-cache"  # So that an upgrade never mixes old scripts with new pages.
        return response


def routes(backend: Backend) -> list[BaseRoute]:
    static = Mount("/static", _Static(packages=[(__package__, "static")]))
    return [static, *(route for module in _PAGES for route in module.routes(backend))]
