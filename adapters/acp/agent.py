"""A running agent and its Session."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import msgspec

from adapters.acp.connection import METHOD_NOT_FOUND, Connection, RpcError
from adapters.acp.transcript import note
from adapters.children import MARK, Child, agent_environment, sweep
from domain.archive import PREVIEW_CHARACTERS
from domain.errors import HarmonicError, NeedsOperatorError, UnavailableError, WorkFailedError
from domain.setup.harness import Harness
from domain.text import one_line

START_SECONDS = 120
_AUTH_REQUIRED, _QUOTA, _OVERLOADED = -32000, -32003, -32004

Permit = Callable[[str], Awaitable[bool]]
"""Given the kind of a tool call (read, edit, execute, fetch...), may the agent go ahead?"""


@dataclass(frozen=True)
class Reply:
    stop_reason: str
    last_words: str


class _Update(msgspec.Struct, rename="camel"):
    session_update: str
    content: Any = None


class _Notification(msgspec.Struct):
    update: _Update


_decode_update = msgspec.json.Decoder(_Notification).decode


class Agent:
    def __init__(self, child: Child, cwd: Path, mark: str, transcript: IO[bytes], permit: Permit) -> None:
        self._connection = Connection(child, transcript, self._hear, self._answer)
        self._cwd, self._mark, self._permit = cwd, mark, permit
        self._words = ""
        self._in_turn = False
        self.session_id = ""

    @classmethod
    async def launch(
        cls, harness: Harness, cwd: Path, env: Mapping[str, str], transcript: IO[bytes], permit: Permit
    ) -> "Agent":
        """The agent owns `transcript` from here on. Close the agent whatever happens next."""
        try:
            child = await Child.start(harness.command, cwd, agent_environment(harness) | dict(env), stdin=True)
        except OSError as error:
            transcript.close()
            raise NeedsOperatorError(
                f"The agent could not start ({error.strerror}: {error.filename}). Correct its Harness."
            ) from None
        return cls(child, cwd, env[MARK], transcript, permit)

    async def open_session(self, model: str | None) -> None:
        try:
            async with asyncio.timeout(START_SECONDS):
                client = {"clientCapabilities": {}, "clientInfo": {"name": "harmonic", "version": "1"}}
                await self._ask("initialize", {"protocolVersion": 1, **client})
                session = await self._ask("session/new", {"cwd": str(self._cwd), "mcpServers": []})
                self.session_id = str(session.get("sessionId"))
                if model:
                    await self._choose_model(session, model)
        except TimeoutError:
            raise NeedsOperatorError(
                f"The agent opened no Session in {START_SECONDS} s. Check that its command speaks ACP."
            ) from None

    async def prompt(self, text: str) -> Reply:
        self._connection.record(note("prompt", text))
        self._words, self._in_turn = "", True
        prompt = [{"type": "text", "text": text}]
        reply = await self._ask("session/prompt", {"sessionId": self.session_id, "prompt": prompt})
        self._in_turn = False
        return Reply(str(reply.get("stopReason")), self._words.strip())

    def record_to(self, transcript: IO[bytes]) -> None:
        self._connection.transcript.close()
        self._connection.transcript = transcript

    async def close(self) -> None:
        if self._in_turn:
            self._connection.notify("session/cancel", {"sessionId": self.session_id})
        try:
            await self._connection.close(patience=0.3 if self._in_turn else 1)
        finally:
            await sweep(self._mark)
            self._connection.transcript.close()

    async def _choose_model(self, session: dict[str, Any], model: str) -> None:
        options = (option for option in session.get("configOptions") or () if option.get("category") == "model")
        try:
            if option := next(options, None):
                choice = {"sessionId": self.session_id, "configId": option["id"], "value": model}
                await self._connection.request("session/set_config_option", choice)
            elif session.get("models"):
                await self._connection.request("session/set_model", {"sessionId": self.session_id, "modelId": model})
        except RpcError as error:
            raise NeedsOperatorError(f"The agent refused the Model {model!r} ({error}). Choose another.") from None

    async def _ask(self, method: str, params: dict[str, Any]) -> dict[str, Any]:
        try:
            return await self._connection.request(method, params)
        except RpcError as error:
            raise _translate(error) from None

    def _hear(self, params: msgspec.Raw) -> None:
        try:
            update = _decode_update(params).update
        except (msgspec.MsgspecError, UnicodeDecodeError):
            return  # It is in the transcript, and tells us nothing.
        match update.session_update, update.content:
            case "agent_message_chunk", {"text": str(text)}:
                self._words += text[-PREVIEW_CHARACTERS:]
                if len(self._words) > 2 * PREVIEW_CHARACTERS:
                    self._words = self._words[-PREVIEW_CHARACTERS:]
            case "tool_call", _:
                self._words = ""

    async def _answer(self, method: str, params: Any) -> Any:
        if method != "session/request_permission":
            raise RpcError({"code": METHOD_NOT_FOUND, "message": f"Harmonic does not offer {method}."})
        call = params.get("toolCall") or {}
        allowed = await self._permit(one_line(str(call.get("kind") or "other"), 40))
        self._connection.record(note("permission", str(call.get("title") or ""), "allowed" if allowed else "denied"))
        # Agents differ in their options' ids and order, so only the kind can be relied on.
        options = {option.get("kind"): option.get("optionId") for option in params.get("options") or ()}
        for kind in ("allow_once", "allow_always") if allowed else ("reject_once", "reject_always"):
            if kind in options:
                return {"outcome": {"outcome": "selected", "optionId": options[kind]}}
        return {"outcome": {"outcome": "cancelled"}}


def _translate(error: RpcError) -> HarmonicError:
    said = one_line(str(error), 200)
    if error.code == _AUTH_REQUIRED:
        return NeedsOperatorError(f"The agent is not signed in ({said}). Sign in with its own command.")
    if error.code in (_QUOTA, _OVERLOADED):
        return UnavailableError(f"The agent's provider is not available ({said}).")
    return WorkFailedError(f"The agent reported an error ({said}).", str(error))
