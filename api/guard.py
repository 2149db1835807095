"""Every request passes here first. Nothing is open unless it is listed."""

from collections.abc import Collection
from contextlib import suppress
from ipaddress import ip_address
from urllib.parse import urlsplit

from starlette.requests import HTTPConnection
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from api.access import Access, Caller, same

CSRF_HEADER = "x-csrf-token"
_OPEN = ("/healthz", "/sign-in")


def refusal(status: int, code: str, message: str) -> Response:
    """Shaped like a GraphQL answer, so that a client has one kind of error to read."""
    headers = {"WWW-Authenticate": "Bearer"} if status == 401 else None
    return JSONResponse({"errors": [{"message": message, "extensions": {"code": code}}]}, status, headers)


def cookie_name(connection: HTTPConnection) -> str:
    # Browsers share cookies between ports, and one machine can run several instances.
    return f"harmonic_{(connection.scope.get('server') or ('', 0))[1]}"


class Guard:
    def __init__(self, app: ASGIApp, access: Access, hosts: Collection[str]) -> None:
        self._app, self._access = app, access
        self._hosts = {"localhost", *(host.lower() for host in hosts)}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refused = None if scope["type"] == "lifespan" else await self._refuse(HTTPConnection(scope))
        if refused is None:
            await self._app(scope, receive, send)
        elif scope["type"] == "websocket":
            await send({"type": "websocket.close", "code": 1008})
        else:
            await refused(scope, receive, send)

    async def _refuse(self, connection: HTTPConnection) -> Response | None:
        scope, headers = connection.scope, connection.headers
        host = headers.get("host", "").lower()
        if not self._is_ours(host, scope):
            return refusal(403, "FORBIDDEN", "This Host is not one of the service's. Name it with --allow-host.")
        if (origin := headers.get("origin")) and origin.lower() not in (f"http://{host}", f"https://{host}"):
            return refusal(403, "FORBIDDEN", "Requests from another site are refused. Use the service's own address.")
        caller = scope["caller"] = await self._caller(connection)
        # A browser's WebSocket cannot set headers, so it may still send the token in `connection_init`.
        if scope["path"] in _OPEN or (scope["type"] == "websocket" and scope["path"] == "/graphql"):
            return None
        if caller is None:
            fix = "Send operator.token from the data directory as a bearer token, or run `harmonic open`."
            return refusal(401, "UNAUTHENTICATED", f"You are not signed in. {fix}")
        writes = scope.get("method") not in ("GET", "HEAD")
        if caller.csrf and writes and not same(headers.get(CSRF_HEADER, ""), caller.csrf):
            return refusal(403, "FORBIDDEN", f"A cookie alone is not enough. Send {CSRF_HEADER} from /session.")
        return None

    async def _caller(self, connection: HTTPConnection) -> Caller | None:
        if header := connection.headers.get("authorization"):
            return await self._access.by_authorization(header)
        cookie = connection.cookies.get(cookie_name(connection))
        if not cookie or (connection.scope["type"] == "websocket" and "origin" not in connection.headers):
            return None  # On a WebSocket, the Origin is a cookie's proof.
        return self._access.by_cookie(cookie)

    def _is_ours(self, host: str, scope: Scope) -> bool:
        """A name that we do not know may have been pointed here by a web page (DNS rebinding)."""
        with suppress(ValueError):
            name = urlsplit(f"//{host}").hostname or ""
            return name in self._hosts or name == scope["server"][0] or ip_address(name).is_loopback
        return False
