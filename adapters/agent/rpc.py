"""JSON-RPC, one message a line, with whoever started us or with a tool server that we started."""

import asyncio
from collections.abc import Callable
from itertools import count
from typing import Any

import msgspec

from domain.errors import UnavailableError


class Peer:
    def __init__(self, write: Callable[[bytes], object]) -> None:
        self._write, self._ids = write, count(1)
        self._waiting: dict[object, asyncio.Future[dict[str, Any]]] = {}
        self._gone = False

    def send(self, **message: Any) -> None:
        self._write(msgspec.json.encode({"jsonrpc": "2.0", **message}) + b"\n")

    async def request(self, method: str, params: dict[str, Any]) -> dict[str, Any]:
        """The whole answer, with its `result` or `error`."""
        if self._gone:
            raise UnavailableError("It has ended.")
        number = next(self._ids)
        self._waiting[number] = asyncio.get_running_loop().create_future()
        try:
            self.send(id=number, method=method, params=params)
            return await self._waiting[number]
        finally:
            del self._waiting[number]

    async def listen(self, stream: asyncio.StreamReader, asked: Callable[[dict[str, Any]], None]) -> None:
        """Until the stream ends. Lines may be of any length, which `readline` does not allow."""
        rest = bytearray()
        while chunk := await stream.read(1 << 16):
            rest += chunk
            if b"\n" in chunk:
                *lines, rest = rest.split(b"\n")
                for line in filter(bytearray.strip, lines):
                    self._take(line, asked)
        self._gone = True
        for answer in self._waiting.values():
            if not answer.done():
                answer.set_exception(UnavailableError("It ended before it answered."))

    def _take(self, line: bytearray, asked: Callable[[dict[str, Any]], None]) -> None:
        try:
            message = msgspec.json.decode(line, type=dict[str, Any])
            answer = self._waiting.get(message.get("id"))
        except (ValueError, TypeError):
            return self.send(id=None, error={"code": -32700, "message": "That line is not a JSON-RPC message."})
        if "method" in message:
            asked(message)
        elif answer and not answer.done():
            answer.set_result(message)
        return None
