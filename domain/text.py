"""Small rules for text that people read."""

from collections.abc import Sequence
from typing import Annotated

from msgspec import Meta

Name = Annotated[str, Meta(pattern=r"^\w[\w.-]{0,63}\Z")]
Label = Annotated[str, Meta(pattern=r"^[^\x00-\x1f]{1,200}\Z")]
Word = Annotated[str, Meta(pattern=r"^[^\x00]*\Z", max_length=100_000)]
Argv = Annotated[tuple[Word, ...], Meta(min_length=1)]
VariableName = Annotated[str, Meta(pattern=r"^[A-Za-z_][A-Za-z0-9_]*\Z")]


def one_line(text: str, limit: int = 400) -> str:
    flat = " ".join(text[: limit * 20].replace("\0", " ").split())
    return flat if len(flat) <= limit else flat[: limit - 1] + "…"


def listing(items: Sequence[str], limit: int = 5) -> str:
    more = f" and {len(items) - limit} more" if len(items) > limit else ""
    return ", ".join(items[:limit]) + more


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}" if number == 1 else f"{number} {noun}s"
