"""What an agent asks permission for, in words that a person can judge."""

import json
from dataclasses import dataclass
from difflib import unified_diff
from typing import Any

from domain.text import one_line


@dataclass(frozen=True)
class ToolUse:
    """`call` is an ACP tool call. Any of its fields may be missing, or of another shape than the protocol's."""

    call: dict[str, Any]

    @property
    def kind(self) -> str:
        return one_line(str(self.call.get("kind") or "other"), 40)

    @property
    def title(self) -> str:
        return str(self.call.get("title") or "")

    def details(self) -> str:
        """A title is the agent's own summary. This is the command, the change or the arguments themselves."""
        parts = self.call.get("content")
        blocks = [part for part in parts if isinstance(part, dict)] if isinstance(parts, list) else []
        diffs = [_diff(block) for block in blocks if block.get("type") == "diff"]
        given = self.call.get("rawInput")
        if diffs and self.kind == "edit":
            return "\n".join(diffs)
        said = [_arguments(given)] if given else [*filter(None, map(_text, blocks)), *self._paths()]
        return "\n".join([*said, *diffs])

    def _paths(self) -> list[str]:
        places = self.call.get("locations")
        return [str(p.get("path")) for p in places if isinstance(p, dict)] if isinstance(places, list) else []


def _diff(block: dict[str, Any]) -> str:
    old, new = (str(block.get(side) or "").splitlines() for side in ("oldText", "newText"))
    path = str(block.get("path"))
    return "\n".join([path, *list(unified_diff(old, new, lineterm=""))[2:]])


def _text(block: dict[str, Any]) -> str | None:
    match block:
        case {"content": {"text": str(text)}}:
            return text
    return None


def _arguments(given: object) -> str:
    if isinstance(given, dict):
        return "\n".join(f"{name}: {_plain(value)}" for name, value in given.items())
    return _plain(given)


def _plain(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
