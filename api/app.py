"""The HTTP application."""

from collections.abc import Collection

from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route, WebSocketRoute

from api import conversations, events, exports, files, hooks, mcp, sign_in
from api.access import Access
from api.backend import Backend
from api.console import pages
from api.graphql.endpoint import Endpoint
from api.guard import Guard, refusal
from domain.errors import HarmonicError

MAX_BODY_BYTES = 4 << 20
_STATUS = {"INVALID": 400, "FORBIDDEN": 403, "NOT_FOUND": 404, "UNAVAILABLE": 503}


def build(backend: Backend, access: Access, hosts: Collection[str]) -> Starlette:
    graphql = Endpoint(backend, access)
    return Starlette(
        routes=[
            Route("/graphql", graphql, methods=["GET", "POST"]),
            WebSocketRoute("/graphql", graphql),
            Route("/healthz", _healthy),
            *events.routes(backend.log),
            *files.routes(backend),
            *exports.routes(backend),
            *hooks.routes(backend),
            *conversations.routes(backend),
            *mcp.routes(backend),
            *sign_in.routes(access),
            *pages.routes(backend),
        ],
        middleware=[Middleware(Guard, access=access, hosts=hosts)],
        exception_handlers={HarmonicError: _refused},
        max_body_size=MAX_BODY_BYTES,
    )


async def _healthy(request: Request) -> Response:
    return JSONResponse({"status": "ready"})


async def _refused(request: Request, error: Exception) -> Response:
    assert isinstance(error, HarmonicError)
    return refusal(_STATUS.get(error.code, 409), error.code, str(error))
