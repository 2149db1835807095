"""A loopback proxy in front of a test's own server, which fails the requests that it is told to."""

import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx


class Proxy:
    """`failing` is a pattern for `METHOD path body`. With `forwards`, the server acts and only its answer is lost."""

    def __init__(self, target):
        self.failing, self.forwards, self.failed = None, False, 0
        self._http = http = httpx.Client(base_url=target, trust_env=False)
        proxy = self

        class Handler(BaseHTTPRequestHandler):
            protocol_version = "HTTP/1.1"
            disable_nagle_algorithm = True

            def relay(self):
                body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                fails = proxy.failing and re.search(proxy.failing, f"{self.command} {self.path} {body.decode()}")
                if proxy.forwards or not fails:
                    headers = {name: self.headers.get(name, "") for name in ("Authorization", "Content-Type")}
                    answer = http.request(self.command, self.path, content=body, headers=headers)
                if fails:
                    proxy.failed, answer = proxy.failed + 1, httpx.Response(502)
                self.send_response(answer.status_code)
                for name in {"content-type", "x-total-count", "link"} & set(answer.headers):
                    self.send_header(name, answer.headers[name])
                self.send_header("Content-Length", str(len(answer.content)))
                self.end_headers()
                self.wfile.write(answer.content)

            do_GET = do_POST = do_PATCH = relay

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=[0.02], daemon=True).start()

    def stop(self):
        self._server.shutdown()
        self._server.server_close()
        self._http.close()
