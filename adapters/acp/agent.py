"""A running agent and its Session."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, Protocol

from adapters.acp import faults
from adapters.acp.connection import METHOD_NOT_FOUND, Connection, RpcError
from adapters.acp.faults import QuotaError
from adapters.acp.listener import Listener, Repeats
from adapters.acp.meter import ByModel, Meter
from adapters.acp.own_log import UNREADABLE, OwnLog
from adapters.acp.session import Session
from adapters.acp.tool_use import ToolUse
from adapters.acp.transcript import note
from adapters.archive import Folder
from adapters.children import MARK, Child, agent_environment, sweep
from adapters.editable import redirected
from domain.archive import HARNESS_LOG
from domain.errors import NeedsOperatorError, WorkFailedError
from domain.setup.harness import Harness
from domain.text import one_line
from domain.usage import Tokens

__all__ = ["Agent", "Permit", "QuotaError", "Reply"]

START_SECONDS = 120
_STEER_SECONDS = 30
_METER_SECONDS = 1
_CANCELLED = {"outcome": {"outcome": "cancelled"}}


class Gatekeeper(Protocol):
    async def allows(self, use: ToolUse) -> bool: ...


Permit = Callable[[str], Awaitable[bool]] | Gatekeeper
"""May the agent go ahead? It may take long. A function is told only the kind (read, edit, execute, fetch...)."""

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Reply:
    stop_reason: str
    last_words: str


class Agent:
    def __init__(
        self, harness: Harness, child: Child, cwd: Path, env: Mapping[str, str], transcript: IO[bytes], permit: Permit
    ) -> None:
        self._harness, self._cwd, self._env, self._permit = harness, cwd, env, permit
        self._listener, self._meter = Listener(), Meter(harness)
        self._connection = Connection(child, transcript, self._listener.hear, self._answer)
        self._own_log: OwnLog | None = None
        self._metering: asyncio.Task[None] | None = None
        self._reading_log = asyncio.Lock()
        self._closed = asyncio.Event()
        self._in_turn = self._interrupted = self._steerable = False
        self._chosen_model: str | None = None
        self.session_id = ""

    @classmethod
    async def launch(
        cls, harness: Harness, cwd: Path, env: Mapping[str, str], transcript: IO[bytes], permit: Permit
    ) -> "Agent":
        """The agent owns `transcript` from here on. Close the agent whatever happens next."""
        env = agent_environment(harness) | dict(env)
        env |= await asyncio.to_thread(redirected, env, "", cwd)
        try:
            child = await Child.start(harness.command, cwd, env, stdin=True)
        except OSError as error:
            transcript.close()
            raise NeedsOperatorError(
                f"The agent could not start ({error.strerror}: {error.filename}). Correct its Harness."
            ) from None
        return cls(harness, child, cwd, env, transcript, permit)

    @property
    def model(self) -> str | None:
        """The Model that really serves, once the agent has said; until then, the one that was chosen."""
        return self._meter.model or self._chosen_model

    @property
    def last_heard(self) -> float:
        return self._connection.last_heard

    @property
    def silent_seconds(self) -> float:
        """An agent that waits for an answer of ours is not silent."""
        return 0 if self._connection.answering else asyncio.get_running_loop().time() - self.last_heard

    @property
    def running(self) -> bool:
        return not self._connection.ended

    @property
    def repeats(self) -> int:
        """How many times in a row the same tool call, or short cycle of calls, was made. Setting it starts over."""
        return self._listener.repeats.count

    @repeats.setter
    def repeats(self, _: int) -> None:
        self._listener.repeats = Repeats()

    async def open_session(
        self,
        model: str | None,
        *,
        resume: str | None = None,
        tools: tuple[str, str] | None = None,
        unattended: bool = True,
    ) -> bool:
        """Whether the Session `resume` was restored; if not, a new one is open. `tools` is a URL and its key."""
        model = model or self._harness.default_model
        try:
            async with asyncio.timeout(START_SECONDS):
                has_key = any(self._env.get(name) for name in self._harness.sign_in_env)
                key_method = self._harness.sign_in_method if has_key else None
                session = await Session.open(self._connection, self._cwd, resume, tools, key_method)
                self.session_id, self._steerable = session.id, session.steerable
                if model:
                    await session.choose_model(model)
                # As root, Claude refuses to work without asking. Then it asks, and `permit` answers.
                if not (unattended and await session.choose(self._harness.unattended)):
                    await session.choose(self._harness.attended)
        except TimeoutError:
            raise NeedsOperatorError(
                f"The agent opened no Session in {START_SECONDS} s. Check that its command speaks ACP."
            ) from None
        except RpcError as error:
            raise faults.from_error(error, self._harness.sign_in) from None
        self._chosen_model = session.model or model
        if self._harness.logs:
            self._own_log = OwnLog(self._harness, self._env, session.id)
            await asyncio.to_thread(self._own_log.new_calls)  # Those of earlier Attempts were counted then.
            self._metering = asyncio.create_task(self._keep_metering())
        return session.restored

    async def prompt(self, text: str) -> Reply:
        self._connection.record(note("prompt", text))
        self._listener.take_words()
        self._in_turn, self._interrupted, self._listener.failed = True, False, False
        try:
            reply = await self._connection.request("session/prompt", self._saying(text))
        except RpcError as error:
            await self._end_turn({})
            raise faults.from_error(error, self._harness.sign_in) from None
        # OpenCode may call a turn that we cut short finished.
        stop_reason = "cancelled" if self._interrupted else one_line(str(reply.get("stopReason")), 40)
        await self._end_turn(reply)
        words = self._listener.take_words()
        fault = faults.from_last_words(words, self._harness.sign_in, failed=self._listener.failed)
        if fault and stop_reason == "end_turn":
            raise fault
        return Reply(stop_reason, words)

    async def steer(self, text: str) -> bool:
        """Whether the text went into the running turn."""
        if not (self._steerable and self._in_turn) or self._interrupted:
            return False
        params = self._saying(text) | {"_meta": {"steering": {"idleBehavior": "promptRequired"}}}
        try:
            answer = await asyncio.wait_for(self._connection.request("_session/steering", params), _STEER_SECONDS)
        except (RpcError, TimeoutError, WorkFailedError):
            return False
        if answer.get("outcome") == "startedNewTurn":  # The turn had just ended, and nobody would wait for this one.
            self._connection.notify("session/cancel", {"sessionId": self.session_id})
        if answer.get("outcome", "injected") != "injected":
            return False
        self._connection.record(note("prompt", text))
        return True

    def interrupt(self) -> None:
        """Ask the agent to end its turn. The pending `prompt` returns when it has."""
        if self._in_turn:
            self._interrupted = True
            self._connection.notify("session/cancel", {"sessionId": self.session_id})
        self._connection.answer_all(_CANCELLED)

    def take_usage_by_model(self) -> ByModel:
        """The tokens reported since the last call, for each Model, as an agent may hand work to a cheaper one."""
        taken = self._meter.take()
        if None in taken:
            taken[self.model] = taken.pop(None) + taken.get(self.model, Tokens())
        return taken

    def record(self, line: bytes) -> None:
        self._connection.record(line)

    def record_to(self, transcript: IO[bytes]) -> None:
        self._connection.transcript.close()
        self._connection.transcript = transcript

    async def close(self) -> None:
        self.interrupt()
        try:
            await self._connection.close(patience=0.3 if self._in_turn else 1)
        finally:
            self._closed.set()
            await sweep(self._env[MARK])
            self._connection.transcript.close()
        if self._metering:
            await self._metering
            await self._meter_own_log()

    async def keep_own_log(self, folder: Folder, prefix: str) -> None:
        """Copy what the agent logged of this Session to `<prefix>/harness-log/<session>/`. Close the agent first."""
        if self._own_log:
            under = f"{prefix.rstrip('/')}/{HARNESS_LOG}/{self.session_id}"
            try:
                await asyncio.to_thread(_copy, self._own_log, folder, under)
            except UNREADABLE as error:
                logger.warning("The agent's own log could not be copied to %s: %s", under, error)

    def _saying(self, text: str) -> dict[str, Any]:
        return {"sessionId": self.session_id, "prompt": [{"type": "text", "text": text}]}

    async def _end_turn(self, reply: dict[str, Any]) -> None:
        self._in_turn = False
        await self._meter_own_log()
        self._meter.count_reply(reply)

    async def _keep_metering(self) -> None:
        while not self._closed.is_set():
            with suppress(TimeoutError):
                await asyncio.wait_for(self._closed.wait(), _METER_SECONDS)
            if self._in_turn:
                await self._meter_own_log()

    async def _meter_own_log(self) -> None:
        async def read(log: OwnLog) -> None:
            async with self._reading_log:
                for model, tokens in await asyncio.to_thread(log.new_calls):
                    self._meter.count_call(model, tokens)

        if self._own_log:
            await asyncio.shield(read(self._own_log))  # What the thread has read, it will not read again.

    async def _answer(self, method: str, params: Any) -> Any:
        if method != "session/request_permission":
            raise RpcError({"code": METHOD_NOT_FOUND, "message": f"Harmonic does not offer {method}."})
        if self._interrupted:
            return _CANCELLED
        call = params.get("toolCall") or {}
        use = ToolUse(self._listener.announced.completing(call))
        allowed = await (self._permit(use.kind) if callable(self._permit) else self._permit.allows(use))
        self._connection.record(note("permission", use.title, "allowed" if allowed else "denied"))
        # Agents differ in their options' ids and order, so only the kind can be relied on.
        options = {option.get("kind"): option.get("optionId") for option in params.get("options") or ()}
        for kind in ("allow_once", "allow_always") if allowed else ("reject_once", "reject_always"):
            if kind in options:
                return {"outcome": {"outcome": "selected", "optionId": options[kind]}}
        return _CANCELLED


def _copy(log: OwnLog, folder: Folder, under: str) -> None:
    for name, content in log.files().items():
        with folder.create(f"{under}/{name}") as copy:
            copy.writelines(content)
