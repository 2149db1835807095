"""One conversation: ask the model, carry out its calls, and ask again until it has no more."""

from pathlib import Path
from secrets import token_hex
from typing import Literal

from msgspec.structs import replace

from adapters.agent.briefing import briefing
from adapters.agent.compaction import compacted
from adapters.agent.home import Home
from adapters.agent.keys import Keys
from adapters.agent.model import Model
from adapters.agent.notes import Notes
from adapters.agent.toolbox import Toolbox
from adapters.agent.tools import Workbench
from adapters.agent.transcript import Transcript, new_id
from adapters.agent.user import User
from adapters.models.errors import ContextError
from adapters.models.request import Reply, Request
from domain.agent.messages import Message
from domain.agent.settings import Settings
from domain.agent.speech import Speech
from domain.errors import WorkFailedError
from domain.usage import Tokens

Stop = Literal["end_turn", "max_turn_requests", "max_tokens", "refusal"]
_SLIPS, _OVERFLOWS = 3, 3
_OUT_OF_ROOM = "The reply hit its token limit. Raise maxTokens, or lower thinking."


class Session:
    def __init__(self, home: Home, cwd: Path, user: User, resume: str | None = None) -> None:
        self.id, self.settings = resume or new_id(), home.settings()
        self.keys = Keys(home.env, self.settings)
        self.notes = Notes(home, self.keys)
        self.transcript = Transcript(home, self.id, cwd, self.keys, kept=self.settings.transcript)
        self.toolbox = Toolbox(user, self.keys, self.notes)
        self.toolbox.tools += Workbench(cwd, self.keys.environment, lambda: self._output_limit).tools
        self.system = briefing(cwd)
        self.used: dict[str, Tokens] = {}
        """By model, in the last turn."""
        self._home, self._user = home, user
        self._models: dict[tuple[str, int], Model] = {}
        self._version, self._output_limit = 0, 0
        self._steers: list[str] | None = None
        self._asked: Message | None = None
        if resume:
            self.transcript.load()

    def configure(self, settings: Settings) -> None:
        """It holds from the next call of the model on."""
        self.settings, self._version = settings, self._version + 1

    async def model(self, name: str | None = None) -> Model:
        key = (name or self.settings.model, self._version)
        if key not in self._models:
            model = await Model.open(key[0], self.settings, self._home, self._user, self._count)
            if not name:
                await model.settle_dialect()
                self._user.notice(
                    f"model: {model.label}, tool calls: {model.dialect_name}, "
                    f"context: {model.window.tokens} tokens ({model.window.source})"
                )
            self._models[key] = model
        return self._models[key]

    def steer(self, text: str) -> bool:
        """Whether a turn is running, which will then read this before it goes on or ends."""
        if self._steers is not None:
            self._steers.append(text)
        return self._steers is not None

    async def turn(self, text: str) -> Stop:
        self.used, self._steers = {}, []
        self._asked = Message("user", text)
        self.transcript.add(self._asked)
        try:
            return await self._work()
        finally:
            self._take_steers()
            self._steers = self._asked = None
            self.notes.end_turn(self.last_words)
            if self.settings.notes_each_turn:
                self.notes.save()

    @property
    def last_words(self) -> str:
        return next((one.text for one in self.transcript.history[-1:] if one.role == "assistant"), "")

    async def aclose(self) -> None:
        await self.toolbox.disconnect()
        for model in self._models.values():
            await model.client.close()

    async def _work(self) -> Stop:
        steps = slips = 0
        while True:
            model = await self.model()
            self._take_steers()
            reply, speech = await self._ask(model)
            try:
                words, calls = model.read(reply)
                if reply.stop == "length" and (calls or not words):  # A call that was cut may still look whole.
                    raise ValueError("the reply hit its token limit. Think less, and write in smaller parts")
            except ValueError as error:
                if (slips := slips + 1) > _SLIPS:
                    cause = _OUT_OF_ROOM if reply.stop == "length" else "Try another toolCalling, or another model."
                    raise WorkFailedError(f"{model.label} gave {slips} unusable replies in a row. {cause}") from None
                self._correct(reply, error)
                continue
            calls, slips = [replace(call, id=f"call_{token_hex(6)}") for call in calls], 0
            self.transcript.add(Message("assistant", words, tuple(calls), sealed=tuple(reply.sealed.values())))
            if not calls:
                speech.finish()
            if not (calls or self._steers):
                return "max_tokens" if reply.stop == "length" else "refusal" if reply.stop == "refusal" else "end_turn"
            self._output_limit = model.window.output_characters
            for call in calls:
                if (steps := steps + 1) > self.settings.max_steps:
                    return "max_turn_requests"
                self.transcript.add(await self.toolbox.use(call, self._output_limit))

    def _correct(self, reply: Reply, error: ValueError) -> None:
        written = "\n".join([reply.text, *(f"{draft.name} {draft.arguments}" for draft in reply.drafts.values())])
        self._user.notice(f"The model's reply could not be used ({error}). Asking again.")
        self.transcript.add(Message("assistant", written.strip() or "…"))
        self.transcript.add(Message("user", f"That could not be used, and nothing ran: {error}. Write it again."))

    def _take_steers(self) -> None:
        while self._steers:
            self.transcript.add(Message("user", self._steers.pop(0)))

    def _request(self, model: Model, history: list[Message]) -> Request:
        return model.request(self.system, history, self.toolbox.specs)

    async def _ask(self, model: Model) -> tuple[Reply, Speech]:
        speeches: list[Speech] = []

        def speech() -> Speech:
            speeches.append(Speech(model.dialect.openers if model.dialect else (), self._user.say, self._user.think))
            return speeches[-1]

        window, cause, advice = model.window, "", "Give the model a larger window, or start a new session."
        for _ in range(_OVERFLOWS):
            try:
                full = window.size(self._request(model, self.transcript.history).content) > window.limit
                if full and self.settings.compaction.enabled:
                    await self.compact()
                request = self._request(model, self.transcript.history)
                reply = await model.ask(request, speech)
            except ContextError as error:
                cause = str(error)
            else:
                self._user.filled(reply.tokens.total if reply.tokens else window.size(request.content), window.tokens)
                return reply, speeches[-1] if speeches else speech()
        if self._asked and window.size(self._request(model, [self._asked]).content) > window.limit:
            # Left in the history, it would make every later turn fail too.
            self.transcript.replace([message for message in self.transcript.history if message is not self._asked])
            advice = "Nothing was cut. Shorten the request or AGENTS.md, or give the model a larger window."
        raise ContextError(f"{cause} {advice}")

    async def compact(self) -> bool:
        """Whether there was anything to compact."""
        model, history = await self.model(), self.transcript.history
        fixed = model.window.size(self._request(model, [self._asked] if self._asked else []).content)
        if (room := (model.window.limit - fixed) // 2) < 32:
            return False  # No summary could make it fit.
        kept = model.window.recent(history, room)
        shorter = await compacted(history, kept, self._asked, room, await self.model(self.settings.compaction.model))
        if shorter != history:
            self.transcript.replace(shorter)
            self.notes.save()
            self._user.notice(f"Compacted: a summary stands for {kept} earlier messages.")
        return shorter != history

    def _count(self, model: str, tokens: Tokens) -> None:
        self.used[model] = self.used.get(model, Tokens()) + tokens
        self.transcript.used(model, tokens)
