"""What Harmonic keeps in mind of an agent's updates: its last words, and whether it goes round in circles."""

from collections import deque
from typing import Any

import msgspec

from domain.archive import PREVIEW_CHARACTERS

_LONGEST_CYCLE = 4
_CALLS_KEPT = 32
_ABSENT = msgspec.Raw()


class _Update(msgspec.Struct, rename="camel"):
    session_update: str
    content: Any = None
    tool_call_id: str | None = None
    title: str | None = None
    kind: Any = None
    status: str | None = None
    raw_input: msgspec.Raw = _ABSENT
    locations: msgspec.Raw = _ABSENT
    meta: Any = msgspec.field(default=None, name="_meta")


class _Notification(msgspec.Struct):
    update: _Update


_decode = msgspec.json.Decoder(_Notification).decode


class Repeats:
    """How many times in a row the same call, or the same short cycle of calls, was made."""

    def __init__(self) -> None:
        self._recent: deque[int] = deque(maxlen=_LONGEST_CYCLE)
        self._streaks = dict.fromkeys(range(1, _LONGEST_CYCLE + 1), 0)

    def add(self, call: int) -> None:
        for length, streak in self._streaks.items():
            self._streaks[length] = streak + 1 if len(self._recent) >= length and self._recent[-length] == call else 0
        self._recent.append(call)

    @property
    def count(self) -> int:
        return max(streak // length + 1 for length, streak in self._streaks.items()) if self._recent else 0


class Announced:
    """The tool calls under way. A permission request may name one by its id, and repeat nothing else of it."""

    def __init__(self) -> None:
        self._calls: dict[str | None, dict[str, Any]] = {}

    def add(self, update: _Update) -> None:
        call = self._calls.pop(update.tool_call_id, {})
        if update.status not in ("completed", "failed"):
            told = {"title": update.title, "kind": update.kind, "content": update.content}
            told |= {"rawInput": bytes(update.raw_input), "locations": bytes(update.locations)}
            self._calls[update.tool_call_id] = call | {name: value for name, value in told.items() if value}
            if len(self._calls) > _CALLS_KEPT:
                del self._calls[next(iter(self._calls))]

    def completing(self, call: dict[str, Any]) -> dict[str, Any]:
        known = self._calls.get(str(call.get("toolCallId")), {})
        earlier = {name: msgspec.json.decode(v) if isinstance(v, bytes) else v for name, v in known.items()}
        return earlier | {name: value for name, value in call.items() if value}


class Listener:
    def __init__(self) -> None:
        self.announced = Announced()
        self.repeats = Repeats()
        self.failed = False
        """Codex ends a turn that failed like any other, and only says in passing that it did."""
        self._words = bytearray()
        self._call_id: str | None = None
        self._call: dict[str, int] = {}

    def take_words(self) -> str:
        """What the agent said since its last tool call."""
        words, self._words = self._words, bytearray()
        return words.decode(errors="ignore")[-PREVIEW_CHARACTERS:].strip()

    def hear(self, params: msgspec.Raw) -> None:
        try:
            update = _decode(params).update
        except (msgspec.MsgspecError, UnicodeDecodeError):
            return  # It is in the transcript, and tells us nothing.
        if update.tool_call_id:
            self.announced.add(update)
        match update.session_update, update.content:
            case "agent_message_chunk", {"text": str(text)}:
                self._words += text[-PREVIEW_CHARACTERS:].encode()
                if len(self._words) > 8 * PREVIEW_CHARACTERS:
                    del self._words[: -4 * PREVIEW_CHARACTERS]
            case "tool_call", _:
                self._words.clear()
                if self._call.get("input") != hash(b"{}"):
                    self._count_call()
                self._call_id, self._call = update.tool_call_id, {}
                self._describe_call(update)
            case "tool_call_update", _ if update.tool_call_id == self._call_id:
                self._describe_call(update)
            case "session_info_update", _:
                match update.meta:
                    case {"codex": {"threadStatus": {"type": "systemError"}}}:
                        self.failed = True

    def _describe_call(self, update: _Update) -> None:
        """A call is announced before its arguments are known, so it counts when it ends or the next one starts."""
        parts = update.content if isinstance(update.content, list) else ()
        edits = [part for part in parts if isinstance(part, dict) and part.get("type") == "diff"]
        told = {
            "title": update.title,
            "input": bytes(update.raw_input),
            "locations": bytes(update.locations),
            "edits": edits and repr(edits),
        }
        self._call |= {name: hash(value) for name, value in told.items() if value}
        if update.status in ("completed", "failed"):
            self._count_call()

    def _count_call(self) -> None:
        if self._call:
            self.repeats.add(hash(frozenset(self._call.items())))
        self._call_id, self._call = None, {}
