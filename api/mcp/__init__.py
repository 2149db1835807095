"""Harmonic's tools, over the Model Context Protocol."""

import asyncio
from importlib import import_module

from starlette.requests import Request
from starlette.routing import BaseRoute, Route
from starlette.types import ASGIApp, Receive, Scope, Send

from api.backend import Backend
from api.graphql.context import Context


class _Endpoint:
    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._server: ASGIApp | None = None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if self._server is None:  # The mcp library takes a second to load, which the service's start is spared.
            self._server = (await asyncio.to_thread(import_module, "api.mcp.server")).serve
        origin = str(Request(scope).base_url).rstrip("/")
        scope["context"] = Context(self._backend, scope["access"], scope["caller"], origin)
        await self._server(scope, receive, send)


def routes(backend: Backend) -> list[BaseRoute]:
    # With no sessions, there is nothing for a GET to stream or a DELETE to end.
    return [Route("/mcp", _Endpoint(backend), methods=["POST"])]
