"""A scripted model server for the built-in agent: both API types, every dialect, and the ways that servers fail."""

import json
import socket
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit


@dataclass
class Answer:
    text: str = ""
    calls: list = field(default_factory=list)
    """Native ones: a name, and arguments or their raw text."""
    thought: str = ""
    cut: bool = False
    too_long: bool = False


@dataclass
class Status:
    code: int
    error: dict
    headers: dict = field(default_factory=dict)


def use(tool, /, **arguments):
    return Answer(calls=[(tool, arguments)])


def closed_address():
    """Keep the socket, so that nobody else can listen there."""
    held = socket.socket()
    held.bind(("127.0.0.1", 0))
    return held, f"http://127.0.0.1:{held.getsockname()[1]}/v1"


class ScriptedModel(ThreadingHTTPServer):
    """A step is text, an Answer, a Status, or a function from the request to one of those."""

    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.steps, self.requests, self.keys = [], [], []
        self.pages = {"/v1/models": {"data": [{"id": "tiny"}]}}
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def heard(self, index=-1):
        return json.dumps(self.requests[index], ensure_ascii=False)


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        page = self.server.pages.get(urlsplit(self.path).path)
        self._json(200 if page else 404, page or {"error": "not found"})

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        speak = {"/v1/chat/completions": _openai, "/v1/messages": _anthropic}.get(self.path)
        if not speak:
            return self.do_GET()
        self.server.requests.append(body)
        self.server.keys.append(self.headers["Authorization"] or self.headers["x-api-key"])
        step = self.server.steps.pop(0) if self.server.steps else Status(400, {"message": "The script has ended"})
        step = step(body) if callable(step) else step
        if isinstance(step, Status):
            return self._json(step.code, {"error": step.error}, step.headers)
        step = Answer(step) if isinstance(step, str) else step
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        events = list(speak(step))
        for event in events[:-3] if step.cut else events:
            self.wfile.write(f"data: {json.dumps(event, ensure_ascii=False) if event else '[DONE]'}\r\n\r\n".encode())
        return None

    def _json(self, code, body, headers=None):
        self.send_response(code)
        for name, value in (headers or {}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *_):
        pass


def _pieces(value):
    text = value if isinstance(value, str) else json.dumps(value)
    return [text[at : at + 7] for at in range(0, len(text), 7)]


def _openai(step):
    deltas = [{"reasoning_content": piece} for piece in _pieces(step.thought)]
    deltas += [{"content": piece} for piece in _pieces(step.text)]
    for index, (name, arguments) in enumerate(step.calls):
        deltas.append({"tool_calls": [{"index": index, "id": f"c{index}", "function": {"name": name}}]})
        deltas += [{"tool_calls": [{"index": index, "function": {"arguments": part}}]} for part in _pieces(arguments)]
    yield from ({"choices": [{"delta": delta}]} for delta in deltas)
    yield {"choices": [{"delta": {}, "finish_reason": "length" if step.too_long else "stop"}]}
    usage = {"prompt_tokens": 130, "prompt_tokens_details": {"cached_tokens": 30}, "completion_tokens": 10}
    yield {"choices": [], "usage": usage}
    yield None


def _anthropic(step):
    usage = {"input_tokens": 100, "cache_read_input_tokens": 30, "output_tokens": 1}
    yield {"type": "message_start", "message": {"usage": usage}}
    yield {"type": "ping"}
    blocks = []
    if step.thought:
        deltas = [{"type": "thinking_delta", "thinking": piece} for piece in _pieces(step.thought)]
        blocks.append(({"type": "thinking", "thinking": ""}, [*deltas, {"type": "signature_delta", "signature": "s1"}]))
    blocks.append(({"type": "text", "text": ""}, [{"type": "text_delta", "text": p} for p in _pieces(step.text)]))
    for name, arguments in step.calls:
        deltas = [{"type": "input_json_delta", "partial_json": piece} for piece in _pieces(arguments)]
        blocks.append(({"type": "tool_use", "id": "toolu_1", "name": name, "input": {}}, deltas))
    for index, (block, deltas) in enumerate(blocks):
        yield {"type": "content_block_start", "index": index, "content_block": block}
        yield from ({"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas)
        yield {"type": "content_block_stop", "index": index}
    stop = {"stop_reason": "max_tokens" if step.too_long else "end_turn"}
    yield {"type": "message_delta", "delta": stop, "usage": {"output_tokens": 10, "input_tokens": None}}
    yield {"type": "message_stop"}
