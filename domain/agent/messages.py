"""A talk with a model, in no vendor's format."""

from collections.abc import Sequence
from typing import Any, Literal

from msgspec import field

from domain.log import Value


class ToolSpec(Value, frozen=True):
    name: str
    description: str
    schema: dict[str, Any]


class Call(Value, frozen=True):
    name: str
    arguments: dict[str, Any] = field(default_factory=dict)
    id: str = ""


class Message(Value, frozen=True):
    role: Literal["user", "assistant", "tool"]
    text: str = ""
    calls: tuple[Call, ...] = ()
    answers: str = ""
    """The id of the call whose result this is."""
    failed: bool = False
    sealed: tuple[dict[str, Any], ...] = ()
    """Signed reasoning, which its provider wants back unchanged."""


def answered(history: Sequence[Message]) -> list[Message]:
    """Providers refuse a call that has no result, which is what a cancelled turn or a crash leaves behind."""
    results = {message.answers: message for message in history if message.role == "tool"}
    unknown = "Interrupted. It may not have run, or not to its end."
    whole = []
    for message in history:
        if message.role != "tool":
            whole.append(message)
            whole += [results.get(c.id) or Message("tool", unknown, answers=c.id, failed=True) for c in message.calls]
    return whole
