"""ACP's `session/` methods."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from adapters.agent.acp_user import AcpUser
from adapters.agent.home import Home
from adapters.agent.mcp import HttpServer, ProgramServer, Server
from adapters.agent.rpc import Peer
from adapters.agent.session import Session, Stop
from domain.agent.messages import answered
from domain.agent.settings import THINKING_TOKENS
from domain.errors import InvalidError, NeedsOperatorError, NotFoundError, RefusedError
from domain.usage import Tokens

Params = dict[str, Any]


@dataclass
class _Open:
    session: Session
    user: AcpUser
    unconnected: list[Server] = field(default_factory=list)
    turn: asyncio.Task[Stop] | None = None

    @property
    def choices(self) -> dict[str, tuple[str, str, list[str]]]:
        """For each option: its category, its value, and the values there are."""
        settings = self.session.settings
        return {
            "model": ("model", settings.model, ["auto", *settings.models]),
            "mode": ("mode", "unattended" if self.session.toolbox.unattended else "ask", ["ask", "unattended"]),
            "thinking": ("thought_level", settings.thinking, list(THINKING_TOKENS)),
        }

    @property
    def offer(self) -> Params:
        options = [
            {"id": name, "name": name.title(), "category": category, "type": "select", "currentValue": current}
            | {"options": [{"value": value, "name": value} for value in values]}
            for name, (category, current, values) in self.choices.items()
        ]
        return {"configOptions": options}


class Sessions:
    def __init__(self, home: Home, peer: Peer) -> None:
        self._home, self._peer = home, peer
        self._open: dict[str, _Open] = {}
        self.methods: dict[str, Callable[[Params], Awaitable[Params]]] = {
            "session/new": self._new,
            "session/resume": self._resume,
            "session/load": self._load,
            "session/set_config_option": self._set,
            "session/prompt": self._prompt,
            "session/cancel": self._cancel,
            "_session/steering": self._steer,
        }

    async def close(self) -> None:
        for opened in self._open.values():
            await opened.session.aclose()

    async def _start(self, params: Params, resume: str | None) -> _Open:
        cwd, user = Path(params.get("cwd") or ""), AcpUser(self._peer)
        if not (cwd.is_absolute() and cwd.is_dir()):
            raise InvalidError(f"cwd must be the full path of a folder, which {cwd} is not.")
        try:
            session = Session(self._home, cwd, user, resume)
        except InvalidError as error:  # The settings are at fault, not the request.
            raise NeedsOperatorError(str(error)) from None
        if earlier := self._open.get(session.id):
            await self._cancel(params)
            await earlier.session.aclose()
        servers = [_server(row, cwd, session) for row in params.get("mcpServers") or ()]
        user.session_id = session.id
        self._open[session.id] = _Open(session, user, servers)
        return self._open[session.id]

    def _find(self, params: Params) -> _Open:
        if not (opened := self._open.get(params.get("sessionId", ""))):
            raise NotFoundError("That session is not open. Create or load it first.")
        return opened

    async def _new(self, params: Params) -> Params:
        opened = await self._start(params, None)
        return {"sessionId": opened.session.id, **opened.offer}

    async def _resume(self, params: Params) -> Params:
        return (await self._start(params, params["sessionId"])).offer

    async def _load(self, params: Params) -> Params:
        opened = await self._start(params, params["sessionId"])
        history, user = answered(opened.session.transcript.history), opened.user
        calls = {call.id: call for message in history for call in message.calls}
        for message in history:
            if call := calls.get(message.answers):
                user.calling(call, opened.session.toolbox.kind(call))
                user.called(call, message.text, message.failed)
            elif message.text:
                user.chunk("user_message" if message.role == "user" else "agent_message", message.text)
        return opened.offer

    async def _set(self, params: Params) -> Params:
        opened, name, value = self._find(params), params.get("configId", ""), params.get("value")
        if name not in opened.choices:
            raise InvalidError(f"There is no option {name!r}. There are: {', '.join(opened.choices)}.")
        if value not in opened.choices[name][2]:
            raise InvalidError(f"{name} is one of: {', '.join(opened.choices[name][2])}.")
        if name == "mode":
            opened.session.toolbox.unattended = value == "unattended"
        else:
            opened.session.configure(replace(opened.session.settings, **{name: value}))
        return opened.offer

    async def _prompt(self, params: Params) -> Params:
        opened, text = self._find(params), _text(params)
        if opened.turn:
            raise RefusedError("A turn is running. Steer it, cancel it, or wait for it.")

        async def turn() -> Stop:
            while opened.unconnected:
                await opened.session.toolbox.connect(opened.unconnected[0])
                del opened.unconnected[0]
            return await opened.session.turn(text)

        opened.session.used, opened.turn = {}, asyncio.create_task(turn())
        try:
            stop: str = await opened.turn
        except asyncio.CancelledError:
            stop = "cancelled"
        finally:
            opened.turn = None
        if not (used := opened.session.used):
            return {"stopReason": stop}
        rows = [{"model": model, "token_count": _figures(tokens)} for model, tokens in used.items()]
        total = _figures(sum(used.values(), Tokens()))
        return {"stopReason": stop, "usage": total, "_meta": {"quota": {"model_usage": rows}}}

    async def _cancel(self, params: Params) -> Params:
        if (turn := self._find(params).turn) and not turn.cancelling():  # A second would interrupt its tidying up.
            turn.cancel()
        return {}

    async def _steer(self, params: Params) -> Params:
        return {"outcome": "injected" if self._find(params).session.steer(_text(params)) else "promptRequired"}


def _server(row: Params, cwd: Path, session: Session) -> Server:
    def pairs(key: str) -> dict[str, str]:
        return {pair["name"]: pair["value"] for pair in row.get(key) or ()}

    if "url" in row:
        return HttpServer(row["name"], row["url"], pairs("headers"))
    argv = [row["command"], *row.get("args", ())]
    return ProgramServer(row["name"], argv, cwd, session.keys.environment | pairs("env"))


def _text(params: Params) -> str:
    parts = []
    for block in params.get("prompt") or ():
        match block:
            case {"resource": {"uri": uri, "text": text}}:
                parts.append(f"{uri}:\n{text}")
            case {"text": str(text)} | {"type": "resource_link", "uri": str(text)}:
                parts.append(text)
            case _:
                raise InvalidError("This agent reads only text. Leave out images, sound and binary files.")
    if not "".join(parts).strip():
        raise InvalidError("The prompt is empty. Say what to do.")
    return "\n\n".join(parts)


def _figures(tokens: Tokens) -> dict[str, int]:
    counts = {"totalTokens": tokens.total, "inputTokens": tokens.input, "outputTokens": tokens.output}
    return counts | {"cachedReadTokens": tokens.cache_read, "cachedWriteTokens": tokens.cache_write}
