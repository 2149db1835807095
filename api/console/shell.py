"""What belongs to no one page: signing in, and the inbox."""

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Route

from api.backend import Backend
from api.console.render import fragment, page, render, workspace_of
from api.guard import LOGIN
from projections import inbox

_INBOX_PAGE = 100


def routes(backend: Backend) -> list[BaseRoute]:
    async def login(request: Request) -> Response:
        return await fragment("login.html", request=request, has_password=backend.credentials.has_password)

    return [Route(LOGIN, login), page(backend, "/inbox", _inbox)]


async def _inbox(backend: Backend, request: Request) -> Response:
    async with backend.views.read() as db:
        items = await inbox.items(db, workspace_of(request), _INBOX_PAGE, request.query_params.get("after"))
    return await render(backend, request, "inbox.html", items=items)
