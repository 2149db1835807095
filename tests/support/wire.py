"""The base of every wire-level fake: a JSON server on loopback, with routes, paging, ETags and faults."""

import hashlib
import json
import re
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlencode, urlsplit


@dataclass
class Request:
    method: str
    target: str
    headers: dict
    body: bytes
    status: int | None = None

    @property
    def path(self):
        return urlsplit(self.target).path

    @property
    def query(self):
        return dict(parse_qsl(urlsplit(self.target).query))

    @property
    def json(self):
        return json.loads(self.body)


@dataclass
class Answer:
    status: int = 200
    body: object = None
    headers: dict = field(default_factory=dict)


@dataclass
class Fault:
    pattern: str
    answer: Answer | None
    times: float
    after: bool
    skip: int


def route(method, template):
    """Marks a method `(self, request, **parts)`. `{name}` matches one segment. It returns an Answer or a body."""

    def mark(handler):
        handler.route = method, re.compile(re.sub(r"\{(\w+)\}", r"(?P<\1>[^/]+)", template))
        return handler

    return mark


class Wire:
    """Subclass it, and use it in a `with`. Handlers run one at a time. `tls` is a server's SSLContext."""

    def __init__(self, tls=None):
        self.requests, self.faults, self._lock = [], [], threading.RLock()
        kind = type(self)
        self._routes = [getattr(self, name) for name in dir(kind) if hasattr(getattr(kind, name), "route")]
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.wire = self
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        self.host = f"127.0.0.1:{self._server.server_port}"
        self.url = f"{'https' if tls else 'http'}://{self.host}"
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def refuse(self, request):
        """An Answer for a request that is not let in."""

    def fail(self, pattern, status=500, body=None, headers=None, *, times=float("inf"), after=False, skip=0):
        """Spoils requests whose `METHOD /path?query` matches. With `after` they take effect first.

        The first `skip` of them are spared. A status of None cuts the connection.
        """
        self.faults.append(Fault(pattern, status and Answer(status, body, headers or {}), times, after, skip))

    def mend(self):
        self.faults.clear()

    def asked(self, pattern):
        return [request for request in self.requests if re.search(pattern, f"{request.method} {request.target}")]

    def page(self, request, items, default=30, most=100):
        """One page of a list, by `page` and `per_page`, with a Link to the next."""
        size, number = min(int(request.query.get("per_page", default)), most), int(request.query.get("page", 1))
        link = f'<{self.url}{request.path}?{urlencode(request.query | {"page": number + 1})}>; rel="next"'
        more = {"Link": link} if number * size < len(items) else {}
        return Answer(200, items[(number - 1) * size : number * size], more)

    def answer(self, request):
        with self._lock:
            self.requests.append(request)
            line = f"{request.method} {request.target}"
            fault = next((one for one in self.faults if one.times > 0 and re.search(one.pattern, line)), None)
            if fault is None:
                return self._dispatch(request)
            if fault.skip:
                fault.skip -= 1
                return self._dispatch(request)
            fault.times -= 1
            if fault.after:
                self._dispatch(request)
            return fault.answer

    def _dispatch(self, request):
        if refusal := self.refuse(request):
            return refusal
        for handler in self._routes:
            method, pattern = handler.route
            if method == request.method and (found := pattern.fullmatch(request.path)):
                result = handler(request, **{name: unquote(part) for name, part in found.groupdict().items()})
                return result if isinstance(result, Answer) else Answer(200, result)
        return Answer(404, {"message": "Not Found"})


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        sent = self.rfile.read(int(self.headers.get("content-length", 0)))
        request = Request(self.command, self.path, {name.lower(): value for name, value in self.headers.items()}, sent)
        answer = self.server.wire.answer(request)
        if answer is None:
            self.close_connection = True
            return
        body, status, headers = answer.body, answer.status, {"Content-Type": "application/json"} | answer.headers
        body = b"" if body is None else body if isinstance(body, bytes) else json.dumps(body).encode()
        if (self.command, status) == ("GET", 200):
            headers["ETag"] = f'W/"{hashlib.sha256(body).hexdigest()}"'
            if request.headers.get("if-none-match") == headers["ETag"]:
                body, status, headers = b"", 304, {"ETag": headers["ETag"]}
        request.status = status
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(body)}).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    do_POST = do_PUT = do_PATCH = do_DELETE = do_GET

    def log_message(self, *_):
        pass
