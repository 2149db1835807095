"""Every request passes here first. Nothing is open unless it is listed."""

import asyncio
from collections.abc import Collection
from contextlib import suppress
from ipaddress import ip_address
from urllib.parse import urlencode, urlsplit

from starlette.requests import HTTPConnection
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from api.access import READ_ONLY, Access, Caller, same

CSRF_HEADER = "x-csrf-token"
LOGIN = "/login"
NO_STORE = {"Cache-Control": "no-store"}
_OPEN = ("/healthz", "/sign-in")
_READS_BY_POST = ("/graphql", "/mcp")
"""Here only the body says whether a request writes."""
_ENDINGS: dict[str, Message] = {
    "http": {"type": "http.response.body"},
    "websocket": {"type": "websocket.close", "code": 4403, "reason": "Forbidden"},
}


def refusal(status: int, code: str, message: str) -> Response:
    """Shaped like a GraphQL answer, so that a client has one kind of error to read."""
    headers = {"WWW-Authenticate": "Bearer"} if status == 401 else None
    return JSONResponse({"errors": [{"message": message, "extensions": {"code": code}}]}, status, headers)


def to_login(page: str, **more: object) -> Response:
    """`page` is where to go once signed in."""
    query = urlencode(more if page == "/" else {"next": page, **more})
    return RedirectResponse(f"{LOGIN}?{query}".removesuffix("?"), 303, NO_STORE)


def cookie_name(connection: HTTPConnection) -> str:
    # Browsers share cookies between ports, and one machine can run several instances.
    return f"harmonic_{(connection.scope.get('server') or ('', 0))[1]}"


class Guard:
    def __init__(self, app: ASGIApp, access: Access, hosts: Collection[str]) -> None:
        self._app, self._access = app, access
        self._hosts = {"localhost", *(host.lower() for host in hosts)}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await self._app(scope, receive, send)
        elif (refused := self._refuse(HTTPConnection(scope))) is None:
            await self._serve_while_allowed(scope, receive, send)
        elif scope["type"] == "websocket":
            await send({"type": "websocket.close", "code": 1008})
        else:
            await refused(scope, receive, send)

    def _refuse(self, connection: HTTPConnection) -> Response | None:
        scope, headers = connection.scope, connection.headers
        host, path, reads = headers.get("host", "").lower(), scope["path"], scope.get("method") in ("GET", "HEAD")
        if not self._is_ours(host, scope):
            return refusal(403, "FORBIDDEN", "This Host is not one of the service's. Name it with --allow-host.")
        if (origin := headers.get("origin")) and origin.lower() not in (f"http://{host}", f"https://{host}"):
            return refusal(403, "FORBIDDEN", "Requests from another site are refused. Use the service's own address.")
        caller = self._caller(connection)
        scope.update(caller=caller, access=self._access)
        if caller and caller.task_id and path != "/mcp":
            return refusal(403, "FORBIDDEN", "An agent's key opens /mcp and nothing else. Use the tools there.")
        if path in _OPEN or path.startswith("/hooks/") or (reads and (path == LOGIN or path.startswith("/static/"))):
            return None
        # A browser's WebSocket cannot set headers, so it may still send the token in `connection_init`.
        if scope["type"] == "websocket" and path == "/graphql":
            return None
        if caller is None:
            return _ask_to_sign_in(connection)
        if caller.csrf and not reads and not same(headers.get(CSRF_HEADER, ""), caller.csrf):
            return refusal(403, "FORBIDDEN", f"A cookie alone is not enough. Send {CSRF_HEADER} from /session.")
        if caller.read_only and not reads and path not in _READS_BY_POST:
            return refusal(403, "FORBIDDEN", READ_ONLY)
        return None

    def _caller(self, connection: HTTPConnection) -> Caller | None:
        if header := connection.headers.get("authorization"):
            return self._access.by_authorization(header)
        cookie = connection.cookies.get(cookie_name(connection))
        if not cookie or (connection.scope["type"] == "websocket" and "origin" not in connection.headers):
            return None  # On a WebSocket, the Origin is a cookie's proof.
        return self._access.by_cookie(cookie)

    async def _serve_while_allowed(self, scope: Scope, receive: Receive, send: Send) -> None:
        """End a stream as soon as its caller's credential is withdrawn. An answer of known length may finish."""
        streaming, watchers, deadline = False, self._access.credentials.watchers, asyncio.timeout(None)

        def withdrawn() -> bool:
            return streaming and scope["caller"] is not None and not scope["caller"].stands()

        def watch() -> None:
            if withdrawn() and deadline.when() is None:
                deadline.reschedule(0)

        async def send_while_allowed(message: Message) -> None:
            nonlocal streaming
            if withdrawn():
                watch()
                return
            if message["type"] in ("http.response.start", "websocket.accept"):
                streaming = b"content-length" not in dict(message.get("headers") or ())
            await send(message)
            if message["type"] == "websocket.close":
                streaming = False

        watchers.add(watch)
        try:
            async with deadline:
                await self._app(scope, receive, send_while_allowed)
        except TimeoutError:
            if not deadline.expired():
                raise
        finally:
            watchers.remove(watch)
        if deadline.when() is not None:
            with suppress(OSError):  # The caller may have gone already.
                await send(_ENDINGS[scope["type"]])

    def _is_ours(self, host: str, scope: Scope) -> bool:
        """A name that we do not know may have been pointed here by a web page (DNS rebinding)."""
        with suppress(ValueError):
            name = urlsplit(f"//{host}").hostname or ""
            return name in self._hosts or name == scope["server"][0] or ip_address(name).is_loopback
        return False


def _ask_to_sign_in(connection: HTTPConnection) -> Response:
    headers, url = connection.headers, connection.url
    browsing = "text/html" in headers.get("accept", "") and "authorization" not in headers
    if browsing and connection.scope.get("method") == "GET":
        return to_login(f"{url.path}?{url.query}".removesuffix("?"))
    fix = "Send operator.token from the data directory or an API key as a bearer token, or run `harmonic open`."
    return refusal(401, "UNAUTHENTICATED", f"You are not signed in. {fix}")
