"""Opening a Session, and setting its mode and Model."""

import asyncio
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from adapters.acp.connection import Connection, RpcError
from adapters.acp.faults import AUTH_REQUIRED
from adapters.acp.transcript import note
from domain.errors import NeedsOperatorError, WorkFailedError
from domain.text import listing, one_line

_REPLAY_PAUSE_SECONDS = 0.1


@dataclass
class Session:
    connection: Connection
    id: str
    restored: bool
    steerable: bool
    offer: dict[str, Any]
    """What the agent lets us choose: `configOptions`, or the older `modes` and `models`."""

    @classmethod
    async def open(
        cls,
        connection: Connection,
        cwd: Path,
        resume: str | None,
        tools: tuple[str, str] | None,
        key_method: str | None,
    ) -> "Session":
        """`key_method` is how an agent that is not signed in is told to use the key in its environment."""
        client = {"clientCapabilities": {}, "clientInfo": {"name": "harmonic", "version": "1"}}
        agent = await connection.request("initialize", {"protocolVersion": 1, **client})
        try:
            return await cls._open(connection, agent, cwd, resume, tools)
        except RpcError as error:
            if error.code != AUTH_REQUIRED or not key_method:
                raise
        await connection.request("authenticate", {"methodId": key_method})
        return await cls._open(connection, agent, cwd, resume, tools)

    @classmethod
    async def _open(
        cls, connection: Connection, agent: dict[str, Any], cwd: Path, resume: str | None, tools: tuple[str, str] | None
    ) -> "Session":
        can, steerable = agent.get("agentCapabilities"), bool(_at(agent, "_meta", "steering", "supported"))
        servers = []
        if tools and _at(can, "mcpCapabilities", "http"):
            headers = [{"name": "Authorization", "value": f"Bearer {tools[1]}"}]
            servers.append({"type": "http", "name": "harmonic", "url": tools[0], "headers": headers})
        where = {"cwd": str(cwd), "mcpServers": servers}
        ways = {"resume": _at(can, "sessionCapabilities", "resume") is not None, "load": _at(can, "loadSession")}
        for way, offered in ways.items():
            if resume and offered and (offer := await _restore(connection, way, resume, where)) is not None:
                return cls(connection, resume, True, steerable, offer)
        offer = await connection.request("session/new", where)
        if not isinstance(session_id := offer.get("sessionId"), str):
            raise WorkFailedError("The agent opened a Session without an id. Check that its command speaks ACP.")
        return cls(connection, session_id, False, steerable, offer)

    @property
    def model(self) -> str | None:
        current = (self._option("model") or {}).get("currentValue") or _at(self.offer, "models", "currentModelId")
        return current if isinstance(current, str) and current not in ("default", "auto") else None

    async def choose_model(self, model: str) -> None:
        try:
            if await self._set_option("model", model) or not self.offer.get("models"):
                return
            await self.connection.request("session/set_model", {"sessionId": self.id, "modelId": model})
            self.offer["models"] = {"currentModelId": model}
        except RpcError as error:
            offered = _at(self._option("model"), "options") or ()
            known = [name for row in offered if isinstance(name := _at(row, "value"), str)]
            fix = f"Choose one of {listing(known, 8)}." if known else "Choose another."
            raise NeedsOperatorError(f"The agent refused the Model {model!r} ({one_line(str(error))}). {fix}") from None

    async def choose(self, options: Mapping[str, str]) -> bool:
        """Whether the agent took them all."""
        taken = True
        for name, value in options.items():
            try:
                if not await self._set_option(name, value) and name == "mode":
                    await self.connection.request("session/set_mode", {"sessionId": self.id, "modeId": value})
            except RpcError as error:
                self.connection.record(note("stderr", f"The agent refused {name} = {value}: {error}\n"))
                taken = False
        return taken

    def _option(self, name: str) -> dict[str, Any] | None:
        options = self.offer.get("configOptions") or ()
        return next((row for key in ("id", "category") for row in options if _at(row, key) == name), None)

    async def _set_option(self, name: str, value: str) -> bool:
        if not (option := self._option(name)):
            return False
        choice = {"sessionId": self.id, "configId": option.get("id"), "value": value}
        answer = await self.connection.request("session/set_config_option", choice)
        option["currentValue"] = value
        if answer.get("configOptions"):
            self.offer["configOptions"] = answer["configOptions"]
        return True


async def _restore(connection: Connection, way: str, session_id: str, where: dict[str, Any]) -> dict[str, Any] | None:
    """Loading replays the Session's history, which the Archive has already."""
    connection.replaying = True
    try:
        offer = await connection.request(f"session/{way}", {"sessionId": session_id, **where})
        heard = None
        while way == "load" and heard != connection.last_heard:  # Gemini answers first, and replays after.
            heard = connection.last_heard
            await asyncio.sleep(_REPLAY_PAUSE_SECONDS)
    except RpcError as error:
        if error.code == AUTH_REQUIRED:
            raise
        return None
    finally:
        connection.replaying = False
    return offer


def _at(data: Any, *keys: str) -> Any:
    for key in keys:
        data = data.get(key) if isinstance(data, dict) else None
    return data
