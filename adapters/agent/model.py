"""The model of one profile: its window, its way of calling tools, and what it may spend."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from adapters.agent.choosing import choose, endpoint_of, window_of
from adapters.agent.home import Home
from adapters.agent.user import User
from adapters.models.client import ModelClient
from adapters.models.errors import ContextError, UnpaidError
from adapters.models.request import Reply, Request
from domain.agent.context import Window, guess
from domain.agent.dialects import DIALECTS, Dialect, recognised
from domain.agent.messages import Call, Message, ToolSpec, answered
from domain.agent.settings import THINKING_TOKENS, Profile, Settings
from domain.agent.speech import Speech, without_thoughts
from domain.errors import RefusedError
from domain.usage import Tokens

SPEND, REMEMBERED = "spend.json", "data/dialect.json"
_SMALLEST_REPLY = 64
_PROBE = ToolSpec("echo", "Repeats a text.", {"type": "object", "properties": {"text": {"type": "string"}}})
_PROBE_ASKS = (
    "You have a tool, echo(text: string). Call it with the text hello, the way you were trained to call tools."
)

Used = Callable[[str, Tokens], None]


class Model:
    def __init__(self, name: str, profile: Profile, settings: Settings, home: Home, user: User, used: Used) -> None:
        self.name, self.profile, self.label = name, profile, profile.label or str(profile.model)
        self.client = ModelClient(endpoint_of(profile, home))
        self.dialect_name = "call"
        self._settings, self._home, self._user, self._used = settings, home, user, used
        self.window: Window

    @classmethod
    async def open(cls, name: str, settings: Settings, home: Home, user: User, used: Used) -> "Model":
        model = cls(*await choose(name, settings, home, user), settings, home, user, used)
        room = (model.profile.max_tokens or settings.max_tokens) + THINKING_TOKENS[settings.thinking]
        tokens, source = await window_of(model.profile, model.client.endpoint, settings, user)
        model.window = Window(tokens, source, room, settings.compaction)
        return model

    @property
    def dialect(self) -> Dialect | None:
        """None for the server's own tool API."""
        return DIALECTS.get(self.dialect_name)

    @property
    def spent(self) -> float:
        return float(self._home.read(SPEND).get(self.name, 0))

    async def settle_dialect(self) -> None:
        name: str | None = self._settings.dialect or self.profile.dialect
        if not name and self._settings.tool_calling == "dynamic":
            name = self._home.read(REMEMBERED).get(str(self.profile.model))
            if name not in (*DIALECTS, "native"):
                name = await self._ask_dialect()
                with self._home.changing(REMEMBERED) as remembered:
                    remembered[str(self.profile.model)] = name
        self.dialect_name = name or "call"

    async def _ask_dialect(self) -> str:
        request = Request("You call tools.", [Message("user", _PROBE_ASKS)], self.window.reply, [_PROBE])
        try:
            reply = await self.ask(request)
        except RefusedError:  # Ollama refuses `tools` for a model whose template has none.
            reply = await self.ask(replace(request, tools=()))
        return "native" if reply.drafts else recognised(without_thoughts(reply.text), _PROBE.name)

    def request(self, system: str, history: Sequence[Message], tools: Sequence[ToolSpec]) -> Request:
        thinking, whole = self._settings.thinking, answered(history)
        if thinking != "off" and not (self.profile.native_thinking or self.profile.template_thinking):
            system += f"\n\nStart each reply by reasoning between <think> and </think>. Effort: {thinking}."
        if self.dialect:
            system, whole, tools = f"{system}\n\n{self.dialect.teach(tools)}", self.dialect.as_text(whole), ()
        return Request(system, whole, self.window.reply, tools, thinking)

    async def ask(self, request: Request, speech: Callable[[], Speech] | None = None) -> Reply:
        """`speech` makes what shows the reply, anew for each try."""
        if (cap := self.profile.budget_usd) is not None and self.spent >= cap:
            raise UnpaidError(
                f"The profile {self.name} has spent ${self.spent:.2f} of its cap of ${cap:.2f}. "
                f"Raise its budgetUsd, or delete {self._home.path / SPEND}."
            )
        size = self.window.size(request.content)
        if (room := self.window.tokens - size) < _SMALLEST_REPLY:
            raise ContextError(f"The prompt is about {size} tokens, and the window holds {self.window.tokens}.")
        request = replace(request, max_tokens=min(request.max_tokens, room))
        listener = _Listener(self._user, speech, lambda reply: self._count(request, reply))
        try:
            return await self.client.reply(request, listener)
        except ContextError as error:  # Our guess was too low. If the server does not say how much, assume much.
            self.window.tokens = min(self.window.tokens, error.window or self.window.tokens)
            if error.prompt:
                self.window.learn(request.content, error.prompt)
            else:
                self.window.tokens = size * 3 // 4
            raise

    def read(self, reply: Reply) -> tuple[str, list[Call]]:
        """Its words and calls. A call that cannot be read raises ValueError."""
        text = without_thoughts(reply.text)
        if self.dialect and not reply.drafts:
            return self.dialect.read(text)
        return text.strip(), [draft.call() for draft in reply.drafts.values()]

    def _count(self, request: Request, reply: Reply) -> None:
        if tokens := reply.tokens:
            self._used(self.label, tokens)
            self.window.learn(request.content, tokens.total - tokens.output)
        if price := self.profile.price:
            written = guess((reply.text, reply.thoughts, list(reply.drafts.values())))
            if not (tokens and reply.stop):  # The cap also counts what the server did not get to report.
                tokens = Tokens(self.window.size(request.content), written)
            with self._home.changing(SPEND) as spend:
                spend[self.name] = spend.get(self.name, 0) + price.of(tokens)


@dataclass
class _Listener:
    user: User
    new_speech: Callable[[], Speech] | None
    count: Callable[[Reply], None]
    speech: Speech | None = None

    def say(self, text: str) -> None:
        if self.new_speech:
            self.speech = self.speech or self.new_speech()
            self.speech.hear(text)

    def think(self, text: str) -> None:
        if self.new_speech:
            self.user.think(text)

    def retrying(self, why: str) -> None:
        self.speech = None
        self.user.notice(why)

    def ended(self, reply: Reply) -> None:
        self.count(reply)
