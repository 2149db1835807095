"""A scripted model on loopback, which speaks the streaming APIs of Anthropic, OpenAI (both) and Gemini."""

import json
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from domain.usage import Tokens

SHELL_TOOLS = ("Bash", "bash", "exec_command", "run_shell_command")


@dataclass
class Say:
    text: str


@dataclass
class Shell:
    line: str


@dataclass
class Use:
    """Call the tool whose name ends so."""

    tool: str
    arguments: dict = field(default_factory=dict)


@dataclass
class Refuse:
    message: str


class ModelServer(ThreadingHTTPServer):
    """Answers each of the agent's working requests with the next step. Side requests, as for a title, are free."""

    daemon_threads = True

    def __init__(self, model):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.model, self.steps, self.requests, self.billed = model, [], [], []
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def answer(self, path, body):
        tools = dict(_tools(body.get("tools") or ()))
        shell = next((name for name in SHELL_TOOLS if name in tools), None)
        if not shell or self.model not in body.get("model", path):
            return Say("A title"), Tokens()
        self.requests.append(json.dumps(body))
        number, step = len(self.requests), self.steps.pop(0) if self.steps else Say("The script has ended.")
        self.billed.append(Tokens(100 * number, 10 + number, 1000 * number, 7 * ("/messages" in path)))
        if isinstance(step, Shell):
            arguments = {"cmd": step.line} if shell == "exec_command" else {"command": step.line, "description": "Run"}
            step = Use(shell, arguments)
        if isinstance(step, Use):
            name = next((name for name in tools if name.endswith(step.tool)), None)
            step = _Call(f"call_{number}", name, tools[name], step.arguments) if name else Say(f"No {step.tool}.")
        return step, self.billed[-1]


@dataclass
class _Call:
    id: str
    name: str
    namespace: str | None
    arguments: dict


def _tools(tools, namespace=None):
    for tool in tools:
        if inner := tool.get("functionDeclarations") or tool.get("tools"):
            yield from _tools(inner, tool.get("name"))
        elif name := tool.get("function", tool).get("name"):
            yield name, namespace


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        dialect = next((speak for ending, speak in _DIALECTS.items() if self.path.split("?")[0].endswith(ending)), None)
        if not dialect:
            return self.send_error(404)
        step, tokens = self.server.answer(self.path, body)
        self.send_response(400 if isinstance(step, Refuse) else 200)
        self.send_header("Content-Type", "application/json" if isinstance(step, Refuse) else "text/event-stream")
        self.end_headers()
        if isinstance(step, Refuse):
            error = {"type": "invalid_request_error", "code": 400, "message": step.message}
            return self.wfile.write(json.dumps({"type": "error", "error": error}).encode())
        for event in dialect(body.get("model"), step, tokens):
            name = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{name}data: {json.dumps(event) if event else '[DONE]'}\n\n".encode())
        return None

    def log_message(self, *_):
        pass


def _anthropic(model, step, tokens):
    usage = {
        "input_tokens": tokens.input,
        "cache_read_input_tokens": tokens.cache_read,
        "cache_creation_input_tokens": tokens.cache_write,
        "output_tokens": 0,
    }
    message = {"id": f"msg_{tokens.input}", "type": "message", "role": "assistant", "model": model, "content": []}
    if isinstance(step, Say):
        block, delta, stop = {"type": "text", "text": ""}, {"type": "text_delta", "text": step.text}, "end_turn"
    else:
        block, stop = {"type": "tool_use", "id": step.id, "name": step.name, "input": {}}, "tool_use"
        delta = {"type": "input_json_delta", "partial_json": json.dumps(step.arguments)}
    yield {"type": "message_start", "message": message | {"usage": usage}}
    yield {"type": "content_block_start", "index": 0, "content_block": block}
    yield {"type": "content_block_delta", "index": 0, "delta": delta}
    yield {"type": "content_block_stop", "index": 0}
    yield {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": {"output_tokens": tokens.output}}
    yield {"type": "message_stop"}


def _responses(model, step, tokens):
    item, response = {"id": f"item_{tokens.input}"}, {"id": f"resp_{tokens.input}", "model": model}
    yield {"type": "response.created", "response": response}
    if isinstance(step, Say):
        item |= {"type": "message", "role": "assistant", "content": []}
        yield {"type": "response.output_item.added", "item": item}
        yield {"type": "response.output_text.delta", "item_id": item["id"], "delta": step.text}
        item["content"] = [{"type": "output_text", "text": step.text}]
    else:
        item |= {"type": "function_call", "call_id": step.id, "name": step.name, "namespace": step.namespace}
        item["arguments"] = json.dumps(step.arguments)
    yield {"type": "response.output_item.done", "item": item}
    usage = {
        "input_tokens": tokens.input + tokens.cache_read,
        "input_tokens_details": {"cached_tokens": tokens.cache_read},
        "output_tokens": tokens.output,
        "output_tokens_details": {"reasoning_tokens": tokens.output // 3},
        "total_tokens": tokens.total,
    }
    yield {"type": "response.completed", "response": response | {"usage": usage}}


def _chat(model, step, tokens):
    chunk = {"id": f"chat_{tokens.input}", "object": "chat.completion.chunk", "created": 1, "model": model}
    if isinstance(step, Say):
        delta, finish = {"content": step.text}, "stop"
    else:
        call = {"name": step.name, "arguments": json.dumps(step.arguments)}
        delta, finish = (
            {"tool_calls": [{"index": 0, "id": step.id, "type": "function", "function": call}]},
            "tool_calls",
        )
    usage = {
        "prompt_tokens": tokens.input + tokens.cache_read,
        "prompt_tokens_details": {"cached_tokens": tokens.cache_read},
        "completion_tokens": tokens.output,
        "completion_tokens_details": {"reasoning_tokens": tokens.output // 3},
        "total_tokens": tokens.total,
    }
    yield chunk | {"choices": [{"index": 0, "delta": {"role": "assistant", **delta}}]}
    yield chunk | {"choices": [{"index": 0, "delta": {}, "finish_reason": finish}], "usage": usage}
    yield {}


def _gemini(_, step, tokens):
    part = (
        {"text": step.text} if isinstance(step, Say) else {"functionCall": {"name": step.name, "args": step.arguments}}
    )
    usage = {
        "promptTokenCount": tokens.input + tokens.cache_read,
        "cachedContentTokenCount": tokens.cache_read,
        "candidatesTokenCount": tokens.output - tokens.output // 3,
        "thoughtsTokenCount": tokens.output // 3,
        "totalTokenCount": tokens.total,
    }
    candidate = {"index": 0, "content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
    yield {"candidates": [candidate], "usageMetadata": usage}


_DIALECTS = {
    "/messages": _anthropic,
    "/responses": _responses,
    "/completions": _chat,
    ":streamGenerateContent": _gemini,
}
