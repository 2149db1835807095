"""The agent as an ACP server, on standard input and output. It answers `initialize` before it loads the rest."""

import asyncio
import signal
import sys
import traceback
from typing import TYPE_CHECKING, Any

from adapters.agent.home import Home
from adapters.agent.rpc import Peer
from domain.errors import HarmonicError

if TYPE_CHECKING:
    from adapters.agent.acp_sessions import Sessions

_CODES = {"NEEDS_OPERATOR": -32000, "NOT_FOUND": -32002, "UNAVAILABLE": -32004, "INVALID": -32602}
_INTERNAL = -32603
_HELLO = {
    "protocolVersion": 1,
    "agentInfo": {"name": "harmonic", "version": "1"},
    "agentCapabilities": {
        "loadSession": True,
        "promptCapabilities": {"embeddedContext": True},
        "mcpCapabilities": {"http": True},
        "sessionCapabilities": {"resume": {}},
    },
    "authMethods": [],
    "_meta": {"steering": {"supported": True}},
}


def _write(line: bytes) -> None:
    sys.stdout.buffer.write(line)  # It blocks when the client is behind, which holds the model's stream back.
    sys.stdout.buffer.flush()


class Server:
    def __init__(self, home: Home) -> None:
        self._home, self._peer = home, Peer(_write)
        self._sessions: Sessions | None = None
        self._answering: set[asyncio.Task[None]] = set()

    async def serve(self) -> None:
        loop, stream = asyncio.get_running_loop(), asyncio.StreamReader()
        transport, _ = await loop.connect_read_pipe(lambda: asyncio.StreamReaderProtocol(stream), sys.stdin)
        loop.add_signal_handler(signal.SIGTERM, transport.close)
        try:
            await self._peer.listen(stream, self._asked)
        finally:
            for task in self._answering:
                task.cancel()
            await asyncio.gather(*self._answering, return_exceptions=True)
            if self._sessions:
                await self._sessions.close()

    def _asked(self, message: dict[str, Any]) -> None:
        if message["method"] == "initialize":
            self._peer.send(id=message.get("id"), result=_HELLO)
        else:
            self._answering.add(task := asyncio.create_task(self._answer(message)))
            task.add_done_callback(self._answering.discard)

    async def _answer(self, message: dict[str, Any]) -> None:
        from adapters.agent.acp_sessions import Sessions
        from adapters.models.errors import UnpaidError

        self._sessions = self._sessions or Sessions(self._home, self._peer)
        answer: dict[str, Any] = {"error": {"code": -32601, "message": f"There is no method {message['method']}."}}
        try:
            if method := self._sessions.methods.get(message["method"]):
                answer = {"result": await method(message.get("params") or {})}
        except UnpaidError as error:
            answer = {"error": {"code": _INTERNAL, "message": str(error), "data": {"errorKind": "billing_error"}}}
        except HarmonicError as error:
            answer = {"error": {"code": _CODES.get(error.code, _INTERNAL), "message": str(error)}}
        except Exception as error:  # noqa: BLE001 - a client must never be left waiting
            traceback.print_exc()
            answer = {"error": {"code": _INTERNAL, "message": f"{type(error).__name__}: {error}"}}
        if "id" in message:
            self._peer.send(id=message["id"], **answer)
