import itertools
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

_numbers = itertools.count(1)


class Provider(ThreadingHTTPServer):
    """An OpenAI-style model server. `reply(prompt, model)` gives the words, or an HTTP status to fail with."""

    daemon_threads = True
    request_queue_size = 128

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.requests = []
        self.reply = lambda prompt, model: f"[{prompt}]"

    @property
    def prompts(self):
        return [request["messages"][-1]["content"] for request in self.requests]

    def serve(self, service, **more):
        url = f"http://127.0.0.1:{self.server_port}/v1"
        lane = {"baseUrl": url, "models": ["small", "large", "wise"], "reasoning": ["wise"], **more}
        service.set("teams.providers", {"mock": lane})


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(body)
        words = self.server.reply(body["messages"][-1]["content"], body["model"])
        self.send_response(words if isinstance(words, int) else 200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        chunks = [
            {"choices": [{"index": 0, "delta": {"content": words}, "finish_reason": "stop"}]},
            {"choices": [], "usage": {"prompt_tokens": 10, "completion_tokens": 5}},
        ]
        if not isinstance(words, int):
            self.wfile.write(
                "".join(f"data: {json.dumps(chunk)}\n\n" for chunk in chunks).encode() + b"data: [DONE]\n\n"
            )

    def log_message(self, *arguments):
        pass


@pytest.fixture
def provider(service):
    with Provider() as server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        server.serve(service)
        yield server
        server.shutdown()


@pytest.fixture
def deploy(service, tmp_path):
    """Deploys a team file under a name of its own, and returns that name."""

    def deploy(source, on=service, name=None):
        name = name or f"team-{next(_numbers)}"
        body = source.partition("\nname = ")[2].partition("\n")[2] if "\nname = " in source else source
        (file := tmp_path / "team.toml").write_text(f'name = "{name}"\n{body}')
        on.cli("team", "deploy", file)
        return name

    return deploy
