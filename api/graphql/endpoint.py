"""GraphQL over HTTP, server-sent events and WebSocket."""

from typing import Any

import msgspec
from starlette.requests import Request
from starlette.responses import Response
from starlette.websockets import WebSocket
from strawberry.asgi import GraphQL
from strawberry.exceptions import ConnectionRejectionError
from strawberry.subscriptions import GRAPHQL_SSE_PROTOCOL, GRAPHQL_TRANSPORT_WS_PROTOCOL
from strawberry.types.unset import UNSET, UnsetType

from api.access import Access
from api.backend import Backend
from api.graphql.context import Context
from api.graphql.schema import schema


class Endpoint(GraphQL[Context, None]):
    def __init__(self, backend: Backend, access: Access) -> None:
        protocols = (GRAPHQL_TRANSPORT_WS_PROTOCOL, GRAPHQL_SSE_PROTOCOL)
        super().__init__(schema, graphql_ide=None, subscription_protocols=protocols)
        self._backend, self._access = backend, access

    async def get_context(self, request: Request | WebSocket, response: Response | WebSocket) -> Context:
        scheme = "https" if request.scope["scheme"] in ("https", "wss") else "http"
        return Context(self._backend, self._access, request.scope["caller"], f"{scheme}://{request.headers['host']}")

    async def on_ws_connect(self, context: Context) -> UnsetType:
        given = {key.lower(): value for key, value in (context.connection_params or {}).items()}
        context.caller = context.caller or await self._access.by_authorization(str(given.get("authorization")))
        if context.caller is None:
            raise ConnectionRejectionError
        return UNSET  # type: ignore[no-any-return]

    def encode_json(self, data: Any) -> str:
        try:
            return msgspec.json.encode(data).decode()
        except UnicodeEncodeError:  # An error message repeats half a surrogate pair that the caller sent.
            return str(super().encode_json(data))
