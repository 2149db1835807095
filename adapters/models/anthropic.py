"""Anthropic's Messages API."""

from typing import Any

from adapters.models.request import Draft, Endpoint, Reply, Request
from domain.agent.messages import Message
from domain.agent.settings import THINKING_TOKENS
from domain.usage import Tokens

_CACHED = {"cache_control": {"type": "ephemeral"}}
_COUNTS = ("input_tokens", "output_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
_SMALLEST_BUDGET = 1024


class Anthropic:
    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        self.path = "/messages" if endpoint.url.rstrip("/").endswith("/v1") else "/v1/messages"
        self.headers = {"anthropic-version": "2023-06-01"} | ({"x-api-key": endpoint.key} if endpoint.key else {})
        self._adaptive = False  # Older models take only a budget. Newer ones refuse it, and name what they take.

    def adapt(self, complaint: str) -> bool:
        if learnt := not self._adaptive and "adaptive" in complaint:
            self._adaptive = True
        return learnt

    def body(self, request: Request) -> dict[str, Any]:
        messages: list[dict[str, Any]] = []
        for message in request.messages:
            role, blocks = "assistant" if message.role == "assistant" else "user", _blocks(message)
            if messages and messages[-1]["role"] == role:
                messages[-1]["content"] += blocks
            elif blocks:
                messages.append({"role": role, "content": blocks})
        messages[-1]["content"][-1] |= _CACHED
        body = {"model": self._endpoint.model, "messages": messages, "max_tokens": request.max_tokens, "stream": True}
        body["system"] = [{"type": "text", "text": request.system, **_CACHED}]
        if request.tools:
            body["tools"] = [
                {"name": t.name, "description": t.description, "input_schema": t.schema} for t in request.tools
            ]
        if self._endpoint.native_thinking and request.thinking != "off":
            budget = min(THINKING_TOKENS[request.thinking], request.max_tokens - 1)
            if self._adaptive:
                body |= {"thinking": {"type": "adaptive"}, "output_config": {"effort": request.thinking}}
            elif budget >= _SMALLEST_BUDGET:
                body["thinking"] = {"type": "enabled", "budget_tokens": budget}
        return body

    def read(self, event: dict[str, Any], reply: Reply) -> tuple[str, str]:
        match event:
            case {"message": {"usage": dict(usage)}} | {"usage": dict(usage)}:  # Running totals, any of them null.
                known = reply.tokens or Tokens()
                reply.tokens = known + Tokens(*(usage.get(name) or 0 for name in _COUNTS)).beyond(known)
        match event:
            case {"index": index, "content_block": {"type": "tool_use", "name": name}}:
                reply.drafts[index] = Draft(name)
            case {"index": index, "content_block": {"type": "thinking" | "redacted_thinking"} as block}:
                reply.sealed[index] = dict(block)
            case {"index": index, "delta": {"partial_json": part}}:
                reply.drafts[index].arguments += part
            case {"index": index, "delta": {"signature": signature}}:
                reply.sealed[index]["signature"] = signature
            case {"index": index, "delta": {"thinking": thought}}:
                reply.sealed[index]["thinking"] += thought
                return "", thought
            case {"delta": {"text": text}}:
                return text, ""
            case {"delta": {"stop_reason": "max_tokens" | "model_context_window_exceeded"}}:
                reply.stop = "length"
            case {"delta": {"stop_reason": str(reason)}}:
                reply.stop = "refusal" if reason == "refusal" else "done"
        return "", ""


def _blocks(message: Message) -> list[dict[str, Any]]:
    if message.role == "tool":
        result = {"tool_use_id": message.answers, "content": message.text, "is_error": message.failed}
        return [{"type": "tool_result", **result}]
    text = [{"type": "text", "text": message.text}] if message.text.strip() else []
    calls = [{"type": "tool_use", "id": c.id, "name": c.name, "input": c.arguments} for c in message.calls]
    return [*message.sealed, *text, *calls]
