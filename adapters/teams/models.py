"""Asking a model one question, through the client that the built-in agent uses."""

import asyncio
from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING

from adapters.models.request import Endpoint, Reply, Request
from domain.agent.messages import Message
from domain.agent.settings import THINKING_TOKENS
from domain.errors import WorkFailedError
from domain.teams.settings import Provider
from domain.usage import Tokens

if TYPE_CHECKING:
    from adapters.models.client import ModelClient

_SYSTEM = "You are one member of a team. Your answer is handed on as it is, so give the result and nothing around it."


@dataclass
class Bill:
    """Listens to a reply only for what it costs, which includes streams that broke off."""

    tokens: Tokens | None = None
    streams: int = 0

    def ended(self, reply: Reply) -> None:
        self.streams += 1
        if reply.tokens:
            self.tokens = (self.tokens or Tokens()) + reply.tokens

    def say(self, text: str) -> None:
        pass

    def think(self, text: str) -> None:
        pass

    def retrying(self, why: str) -> None:
        pass


class Models:
    """Keeps a client, and so its connections, for each model."""

    def __init__(self) -> None:
        self._clients: dict[Endpoint, ModelClient] = {}

    async def ask(
        self, provider: Provider, key: str | None, model: str, prompt: str, effort: str | None, bill: Bill
    ) -> str:
        endpoint = Endpoint(provider.type, provider.base_url, model, key, native_thinking=True)
        if endpoint not in self._clients:
            client = (
                await asyncio.to_thread(import_module, "adapters.models.client")
            ).ModelClient  # httpx loads slowly.
            self._clients.setdefault(endpoint, client(endpoint))
        room = provider.max_tokens + (THINKING_TOKENS[effort] if effort else 0)
        request = Request(_SYSTEM, [Message("user", prompt)], room, thinking=effort or "off")
        reply = await self._clients[endpoint].reply(request, bill)
        if reply.stop == "length":
            raise WorkFailedError(f"Its answer was cut at {room:,} tokens. Raise the provider's maxTokens.")
        if reply.stop == "refusal":
            raise WorkFailedError("The model refused.")
        return reply.text

    async def close(self) -> None:
        for client in self._clients.values():
            await client.close()
