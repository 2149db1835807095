"""GraphQL over HTTP, server-sent events and WebSocket."""

from dataclasses import dataclass, field
from typing import Any

import msgspec
from cross_web import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import Scope
from starlette.websockets import WebSocket
from strawberry.asgi import GraphQL
from strawberry.exceptions import ConnectionRejectionError
from strawberry.subscriptions import GRAPHQL_SSE_PROTOCOL, GRAPHQL_TRANSPORT_WS_PROTOCOL
from strawberry.types.unset import UNSET, UnsetType

from api.access import Access
from api.backend import Backend
from api.graphql.context import Context
from api.graphql.permissions import guarded


@dataclass
class _Connected(Context):
    scope: Scope = field(kw_only=True)


class Endpoint(GraphQL[_Connected, None]):
    def __init__(self, backend: Backend, access: Access) -> None:
        protocols = (GRAPHQL_TRANSPORT_WS_PROTOCOL, GRAPHQL_SSE_PROTOCOL)
        super().__init__(guarded, graphql_ide=None, subscription_protocols=protocols)
        self._backend, self._access = backend, access

    async def get_context(self, request: Request | WebSocket, response: Response | WebSocket) -> _Connected:
        scope = request.scope
        url = f"{'https' if scope['scheme'] in ('https', 'wss') else 'http'}://{request.headers['host']}"
        return _Connected(self._backend, self._access, scope["caller"], url, scope=scope)

    async def on_ws_connect(self, context: _Connected) -> UnsetType:
        given = {key.lower(): value for key, value in (context.connection_params or {}).items()}
        caller = context.caller or self._access.by_authorization(str(given.get("authorization")))
        if caller is None or caller.task_id:
            raise ConnectionRejectionError
        context.caller = context.scope["caller"] = caller  # The Guard watches the scope's caller.
        return UNSET  # type: ignore[no-any-return]

    def parse_json(self, data: str | bytes) -> Any:
        """Strawberry takes it for granted that what parses is an object, and fails with a 500 otherwise."""
        try:
            parsed = self.decode_json(data)
        except (ValueError, RecursionError):
            parsed = None
        if not isinstance(parsed, dict):
            raise HTTPException(400, "Send a JSON object, as UTF-8.")
        return parsed

    def encode_json(self, data: Any) -> str:
        try:
            return msgspec.json.encode(data).decode()
        except UnicodeEncodeError:  # An error message repeats half a surrogate pair that the caller sent.
            return str(super().encode_json(data))
