"""The board."""

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import BaseRoute

from api.backend import Backend
from api.console.render import page, render


def routes(backend: Backend) -> list[BaseRoute]:
    return [page(backend, "/", _board)]


async def _board(backend: Backend, request: Request) -> Response:
    return await render(backend, request, "base.html")
