"""JSON-RPC with an agent's process, one message a line.

The ACP SDK runs each notification as its own task, so updates can overtake one another and pile up. Here
one reader takes them in order, and the pipe holds the agent back when it is ahead.
"""

import asyncio
import json
from collections.abc import Awaitable, Callable
from itertools import count
from typing import IO, Any

import msgspec

from adapters.acp.transcript import note
from adapters.children import Child
from domain.errors import WorkFailedError

METHOD_NOT_FOUND = -32601
LONGEST_LINE_MB = 256
_STDERR_KEPT = 4000


class RpcError(Exception):
    def __init__(self, error: Any) -> None:
        fields = error if isinstance(error, dict) else {"message": error}
        super().__init__(" ".join(str(fields[key]) for key in ("message", "data") if fields.get(key)))
        self.code, self.data = fields.get("code"), fields.get("data")


class _Message(msgspec.Struct):
    id: int | str | None = None
    method: str | None = None
    params: msgspec.Raw = msgspec.Raw(b"{}")
    result: Any = None
    error: Any = None


_decode = msgspec.json.Decoder(_Message).decode


def _parse(line: bytearray) -> tuple[bytes | bytearray, _Message]:
    try:
        return line, _decode(line)
    except (msgspec.DecodeError, UnicodeDecodeError):
        # JavaScript that cuts a string in the middle of an emoji writes half of it, which msgspec refuses.
        mended = json.dumps(json.loads(line.decode(errors="replace")), ensure_ascii=False).encode(errors="replace")
        return mended, _decode(mended)


class Connection:
    def __init__(
        self,
        child: Child,
        transcript: IO[bytes],
        on_update: Callable[[msgspec.Raw], None],
        on_request: Callable[[str, Any], Awaitable[Any]],
    ) -> None:
        self.transcript = transcript
        self.replaying = False
        """While this is set, updates are history, and are dropped."""
        self._clock = asyncio.get_running_loop().time
        self.last_heard = self._clock()
        self._child, self._on_update, self._on_request = child, on_update, on_request
        self._ids = count(1)
        self._replies: dict[int | str | None, asyncio.Future[Any]] = {}
        self._answering: dict[int | str, asyncio.Task[None]] = {}
        self._stderr = ""
        self._readers = [asyncio.create_task(self._read()), asyncio.create_task(self._read_stderr())]
        self._ended = asyncio.create_task(self._end())

    @property
    def ended(self) -> bool:
        return self._ended.done() or self._readers[0].done()

    @property
    def answering(self) -> bool:
        return bool(self._answering)

    async def request(self, method: str, params: dict[str, Any]) -> dict[str, Any]:
        number = next(self._ids)
        reply = self._replies[number] = asyncio.get_running_loop().create_future()
        self._send({"id": number, "method": method, "params": params})
        self.last_heard = self._clock()  # Silence counts from when an answer is due.
        try:
            await asyncio.wait([reply, self._ended], return_when=asyncio.FIRST_COMPLETED)
        finally:
            del self._replies[number]
        if not reply.done():
            raise self._ended.result()
        return result if isinstance(result := reply.result(), dict) else {}

    def notify(self, method: str, params: dict[str, Any]) -> None:
        self._send({"method": method, "params": params})

    def answer_all(self, result: Any) -> None:
        """Give this answer to every request of the agent's that still waits for one."""
        for number, task in list(self._answering.items()):
            self._reply(number, {"result": result})
            task.cancel()

    def record(self, line: bytes) -> None:
        if not self.transcript.closed:
            self.transcript.write(line)
            self.transcript.flush()

    async def close(self, patience: float) -> None:
        """An agent takes the end of its input as the sign to save its state and leave."""
        self._child.stdin.close()
        try:
            await asyncio.wait([self._ended], timeout=patience)
        finally:
            await self._child.stop()
            for task in (self._ended, *self._readers, *self._answering.values()):
                task.cancel()
            self._child.transport.close()

    def _send(self, message: dict[str, Any]) -> None:
        if not self._child.stdin.is_closing():
            self._child.stdin.write(msgspec.json.encode({"jsonrpc": "2.0", **message}) + b"\n")

    async def _end(self) -> Exception:
        """Wait until no more answers can come, and say why."""
        exited = asyncio.create_task(self._child.wait())
        try:
            await asyncio.wait([exited, self._readers[0]], return_when=asyncio.FIRST_COMPLETED)
            # Its last lines may still be in the pipes, which a child of its own may keep open.
            await asyncio.wait([exited, *self._readers], timeout=0.5)
            for reader in self._readers:
                if reader.done() and isinstance(error := reader.exception(), Exception):
                    return error
            how = f"exited with code {exited.result()}" if exited.done() else "closed its output"
            return WorkFailedError(f"The agent {how} before it answered.", self._stderr)
        finally:
            exited.cancel()

    async def _read(self) -> None:
        partial = bytearray()
        while chunk := await self._child.stdout.read(1 << 16):
            lines, newline, rest = chunk.rpartition(b"\n")
            if newline:
                partial += lines
                self._take(partial)
                partial = bytearray()
            partial += rest
            if len(partial) > LONGEST_LINE_MB * 1_000_000:
                raise WorkFailedError(f"The agent sent a line of over {LONGEST_LINE_MB} MB.")
            await asyncio.sleep(0)  # A full buffer would otherwise never let anything else run.
        self._take(partial)

    def _take(self, lines: bytearray) -> None:
        now = self._clock()
        for sent in lines.split(b"\n"):
            try:
                line, message = _parse(sent)
            except (msgspec.MsgspecError, ValueError, RecursionError):
                if sent.strip():
                    self.transcript.write(note("stderr", sent.decode(errors="replace") + "\n"))
                continue
            self.last_heard = now
            if self.replaying and message.method == "session/update":
                continue
            self.transcript.writelines((line, b"\n"))
            if message.method == "session/update":
                self._on_update(message.params)
            elif message.method is None:
                self._settle(message)
            elif message.id is not None:
                answering = self._answer(message.id, message.method, bytes(message.params))
                self._answering[message.id] = asyncio.create_task(answering)
        self.transcript.flush()

    def _settle(self, message: _Message) -> None:
        if (reply := self._replies.get(message.id)) and not reply.done():
            if message.error is None:
                reply.set_result(message.result)
            else:
                reply.set_exception(RpcError(message.error))

    async def _answer(self, number: int | str, method: str, params: bytes) -> None:
        error = {"code": -32603, "message": "The client could not answer."}
        answer: dict[str, Any] = {"error": error}
        try:
            answer = {"result": await self._on_request(method, msgspec.json.decode(params))}
        except RpcError as refusal:
            error.update(code=refusal.code, message=str(refusal))
        finally:
            self._reply(number, answer)

    def _reply(self, number: int | str, answer: dict[str, Any]) -> None:
        if self._answering.pop(number, None):
            self._send({"id": number, **answer})
            self.last_heard = self._clock()

    async def _read_stderr(self) -> None:
        while chunk := await self._child.stderr.read(1 << 16):
            text = chunk.decode(errors="replace")
            self._stderr = (self._stderr + text)[-_STDERR_KEPT:]
            self.record(note("stderr", text))
