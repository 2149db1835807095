"""Whoever the agent works for: a terminal, or an ACP client."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from domain.agent.messages import Call, ToolSpec


@dataclass(frozen=True)
class Tool:
    spec: ToolSpec
    kind: str
    """As ACP names them: read, search, edit, execute or other."""
    run: Callable[[dict[str, Any]], Awaitable[str]]
    harmless: Callable[[dict[str, Any]], bool] = lambda _: False
    """Whether this call needs no permission."""
    server: str | None = None
    """The address of the MCP server that has it."""


class User(Protocol):
    def say(self, text: str) -> None: ...

    def think(self, text: str) -> None: ...

    def notice(self, text: str) -> None:
        """A line from the agent, not from its model."""

    def calling(self, call: Call, kind: str) -> None: ...

    def called(self, call: Call, result: str, failed: bool) -> None: ...

    def filled(self, used: int, size: int) -> None:
        """How full the window is."""

    async def permits(self, call: Call, kind: str) -> bool: ...

    async def pick(self, server: str, models: Sequence[str]) -> str | None:
        """None if there is nobody to ask."""


def title(call: Call) -> str:
    main = next((call.arguments[key] for key in ("command", "pattern", "path", "id") if key in call.arguments), "")
    return f"{call.name} {main}".strip()
