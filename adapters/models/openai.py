"""OpenAI's chat completions, as OpenAI, OpenRouter, llama.cpp, Ollama and LM Studio speak them."""

from typing import Any

import msgspec

from adapters.models.request import Draft, Endpoint, Reply, Request
from domain.agent.messages import Message
from domain.usage import Tokens


class OpenAi:
    path = "/chat/completions"

    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        self.headers = {"Authorization": f"Bearer {endpoint.key}"} if endpoint.key else {}
        self._limit = "max_tokens"  # Ollama reads only this name. OpenAI's reasoning models refuse it, and say so.

    def adapt(self, complaint: str) -> bool:
        if learnt := self._limit == "max_tokens" and "max_completion_tokens" in complaint:
            self._limit = "max_completion_tokens"
        return learnt

    def body(self, request: Request) -> dict[str, Any]:
        messages: list[dict[str, Any]] = [{"role": "system", "content": request.system}]
        for message in request.messages:
            if message.role == "user" == messages[-1]["role"]:  # Many chat templates insist that roles alternate.
                messages[-1]["content"] += "\n\n" + message.text
            else:
                messages.append(_message(message))
        body = {"model": self._endpoint.model, "messages": messages, self._limit: request.max_tokens}
        body |= {"stream": True, "stream_options": {"include_usage": True}}
        if request.tools:
            functions = ({"name": t.name, "description": t.description, "parameters": t.schema} for t in request.tools)
            body["tools"] = [{"type": "function", "function": function} for function in functions]
        if self._endpoint.template_thinking:
            body["chat_template_kwargs"] = {"enable_thinking": request.thinking != "off"}
        if self._endpoint.native_thinking and request.thinking != "off":
            body["reasoning_effort"] = request.thinking
        return body

    def read(self, event: dict[str, Any], reply: Reply) -> tuple[str, str]:
        if usage := event.get("usage"):
            cached = (usage.get("prompt_tokens_details") or {}).get("cached_tokens") or 0
            fresh = max(0, (usage.get("prompt_tokens") or 0) - cached)
            reply.tokens = Tokens(fresh, usage.get("completion_tokens") or 0, cached)
        choice = (event.get("choices") or [{}])[0]
        if reason := choice.get("finish_reason"):
            reply.stop = "length" if reason == "length" else "refusal" if reason == "content_filter" else "done"
        delta = choice.get("delta") or {}
        for part in delta.get("tool_calls") or ():
            # Some servers number every call 0. Its id, which only a call's first part has, tells them apart.
            index, function = part.get("index"), part.get("function") or {}
            begun = (key for key in reversed(reply.drafts) if isinstance(key, tuple) and key[0] == index)
            key = (index, part["id"]) if part.get("id") and function.get("name") else next(begun, (index, None))
            draft = reply.drafts.setdefault(key, Draft())
            draft.name = function.get("name") or draft.name
            draft.arguments += function.get("arguments") or ""
        thoughts = delta.get("reasoning_content") or delta.get("reasoning")
        return delta.get("content") or delta.get("refusal") or "", thoughts or ""


def _message(message: Message) -> dict[str, Any]:
    sent: dict[str, Any] = {"role": message.role, "content": message.text}
    if message.role == "tool":
        sent["tool_call_id"] = message.answers
    for call in message.calls:
        function = {"name": call.name, "arguments": msgspec.json.encode(call.arguments).decode()}
        sent.setdefault("tool_calls", []).append({"id": call.id, "type": "function", "function": function})
    return sent
