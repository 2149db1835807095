"""Tools from an MCP server. The mcp library takes a second to load, which every Attempt would pay."""

import asyncio
import re
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any

import httpx
import msgspec

from adapters.agent.rpc import Peer
from adapters.agent.user import Tool
from adapters.children import Child
from adapters.models.http import SILENCE_SECONDS, connect, events
from domain.agent.messages import ToolSpec
from domain.errors import NeedsOperatorError, UnavailableError, WorkFailedError
from domain.text import one_line

_VERSION = "2025-06-18"
_OPEN_SECONDS = 60


class Server(ABC):
    def __init__(self, name: str, url: str | None = None) -> None:
        self.name, self.url = name, url
        self.secrets: list[str] = []

    async def open(self) -> list[Tool]:
        hello = {"protocolVersion": _VERSION, "capabilities": {}, "clientInfo": {"name": "harmonic", "version": "1"}}
        await self._ask("initialize", hello, _OPEN_SECONDS)
        await self._notify("notifications/initialized")
        pages = [await self._ask("tools/list", {}, _OPEN_SECONDS)]
        while cursor := pages[-1].get("nextCursor"):
            pages.append(await self._ask("tools/list", {"cursor": cursor}, _OPEN_SECONDS))
        return [self._tool(row) for page in pages for row in page.get("tools", ())]

    async def call(self, tool: str, arguments: dict[str, Any]) -> str:
        result = await self._ask("tools/call", {"name": tool, "arguments": arguments}, SILENCE_SECONDS)
        text = "\n".join(part.get("text", f"[{part.get('type')}]") for part in result.get("content", ()))
        if result.get("isError"):
            raise WorkFailedError(text)
        return text

    def _tool(self, row: dict[str, Any]) -> Tool:
        name = re.sub(r"[^A-Za-z0-9_-]", "_", f"{self.name}_{row['name']}")[-64:]  # What providers allow.
        spec = ToolSpec(name, row.get("description") or "", row.get("inputSchema") or {"type": "object"})
        reads = bool((row.get("annotations") or {}).get("readOnlyHint"))
        kind = "read" if reads else "other"
        return Tool(spec, kind, lambda arguments: self.call(row["name"], arguments), lambda _: reads, self.url)

    async def _ask(self, method: str, params: dict[str, Any], seconds: float) -> dict[str, Any]:
        try:
            answer = await asyncio.wait_for(self._request(method, params), seconds)
        except (OSError, httpx.RequestError, ValueError, UnavailableError) as error:
            cause = one_line(str(error), 200).rstrip(".") or type(error).__name__
            raise UnavailableError(f"The tool server {self.url or self.name} does not answer ({cause}).") from None
        if error_ := answer.get("error"):
            raise WorkFailedError(f"The tool server {self.name} refused: {one_line(str(error_))}")
        return answer.get("result") or {}

    @abstractmethod
    async def _request(self, method: str, params: dict[str, Any]) -> dict[str, Any]: ...

    @abstractmethod
    async def _notify(self, method: str) -> None: ...

    @abstractmethod
    async def close(self) -> None: ...


class HttpServer(Server):
    def __init__(self, name: str, url: str, headers: Mapping[str, str]) -> None:
        super().__init__(name, url)
        self.secrets = [value.removeprefix("Bearer ") for value in headers.values()]
        self._url, self._ids = url, count(1)
        self._http = connect(url, {**headers, "Accept": "application/json, text/event-stream"})

    async def _request(self, method: str, params: dict[str, Any]) -> dict[str, Any]:
        message = {"jsonrpc": "2.0", "id": next(self._ids), "method": method, "params": params}
        async with self._http.stream("POST", self._url, json=message) as response:
            if response.status_code in (401, 403):
                raise NeedsOperatorError(f"The tool server {self._url} refused the key. Give it one that it knows.")
            if not response.is_success:
                raise UnavailableError(f"HTTP {response.status_code}")
            if session := response.headers.get("Mcp-Session-Id"):
                self._http.headers["Mcp-Session-Id"] = session
            self._http.headers["MCP-Protocol-Version"] = _VERSION
            if "event-stream" not in response.headers.get("Content-Type", ""):
                return msgspec.json.decode(await response.aread(), type=dict[str, Any])
            async for data in events(response):
                if data and "method" not in (answer := msgspec.json.decode(data, type=dict[str, Any])):
                    return answer
        raise UnavailableError("its stream ended early")

    async def _notify(self, method: str) -> None:
        with suppress(httpx.RequestError):  # The next request meets the same fault, and reports it.
            await self._http.post(self._url, json={"jsonrpc": "2.0", "method": method})

    async def close(self) -> None:
        await self._http.aclose()


class ProgramServer(Server):
    def __init__(self, name: str, argv: Sequence[str], cwd: Path, env: Mapping[str, str]) -> None:
        super().__init__(name)
        self._argv, self._cwd, self._env = argv, cwd, env
        self._child: Child | None = None
        self._peer = Peer(lambda line: self._child.stdin.write(line) if self._child else None)

    async def _request(self, method: str, params: dict[str, Any]) -> dict[str, Any]:
        if not self._child:
            quiet = ["/bin/sh", "-c", 'exec "$@" 2>/dev/null', "sh", *self._argv]
            self._child = await Child.start(quiet, self._cwd, self._env, stdin=True)
            self._listening = asyncio.create_task(self._peer.listen(self._child.stdout, self._answer))
        return await self._peer.request(method, params)

    def _answer(self, message: dict[str, Any]) -> None:
        if "id" in message:  # We offer no capability, so it can only be a ping.
            self._peer.send(id=message["id"], result={})

    async def _notify(self, method: str) -> None:
        self._peer.send(method=method)

    async def close(self) -> None:
        if self._child:
            await self._child.stop()
            self._child.transport.close()
