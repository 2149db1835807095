"""A web server on loopback that notes what is posted to it."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

from tests.support.waiting import eventually


class Posted(NamedTuple):
    path: str
    headers: dict
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)


class Receiver:
    def __init__(self):
        self.posts, self.status, self.headers = [], 200, {}
        receiver = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body, status = self.rfile.read(int(self.headers.get("content-length", 0))), receiver.status
                receiver.posts.append(Posted(self.path, {k.lower(): v for k, v in self.headers.items()}, body))
                echo = b"ok" if status == 200 else f"No such hook: {self.path}".encode()
                self.send_response(status)
                for name, value in (receiver.headers | {"Content-Length": str(len(echo))}).items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(echo)

            do_GET = do_POST

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.address = f"127.0.0.1:{self._server.server_port}"
        self.url = f"http://{self.address}"
        threading.Thread(target=self._server.serve_forever, args=[0.02], daemon=True).start()

    def got(self, count=1):
        eventually(lambda: len(self.posts) >= count, lambda: f"{count} posts, after {self.posts}")
        return list(self.posts)

    def close(self):
        self._server.shutdown()
        self._server.server_close()
