"""What goes to a model, and what comes back."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol

import msgspec

from domain.agent.messages import Call, Message, ToolSpec
from domain.usage import Tokens


@dataclass(frozen=True)
class Endpoint:
    type: Literal["openai", "anthropic"]
    url: str
    model: str
    key: str | None = field(default=None, repr=False)
    native_thinking: bool = False
    template_thinking: bool = False


@dataclass(frozen=True)
class Request:
    system: str
    messages: Sequence[Message]
    max_tokens: int
    tools: Sequence[ToolSpec] = ()
    thinking: str = "off"

    @property
    def content(self) -> object:
        """All that takes room in the window."""
        return self.system, self.messages, self.tools


@dataclass
class Draft:
    """A call as it arrives. Its arguments are JSON, unless the model slipped."""

    name: str = ""
    arguments: str = ""

    def call(self) -> Call:
        return Call(self.name, msgspec.json.decode(self.arguments.strip() or "{}", type=dict[str, Any]))


@dataclass
class Reply:
    text: str = ""
    thoughts: str = ""
    drafts: dict[object, Draft] = field(default_factory=dict)
    sealed: dict[int, dict[str, Any]] = field(default_factory=dict)
    stop: Literal["done", "length", "refusal"] | None = None
    """None until the model has finished."""
    tokens: Tokens | None = None


class Listener(Protocol):
    def say(self, text: str) -> None: ...

    def think(self, text: str) -> None: ...

    def retrying(self, why: str) -> None:
        """What was streamed so far is void."""

    def ended(self, reply: Reply) -> None:
        """Once for every stream that began, however it ended. Those that broke off are billed too."""


class Wire(Protocol):
    path: str
    headers: dict[str, str]

    def body(self, request: Request) -> dict[str, Any]: ...

    def read(self, event: dict[str, Any], reply: Reply) -> tuple[str, str]:
        """Add the event to the reply. Gives the words and thoughts that it holds."""

    def adapt(self, complaint: str) -> bool:
        """Whether the server's complaint taught us another way to ask."""
