"""Putting text on a terminal. What agents and checks print never gets to control it."""

import os
import re
import sys
from collections.abc import Iterable, Sequence

_CONTROL = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)|[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_COLOURS = {"good": "32", "bad": "31", "waiting": "33", "quiet": "2", "strong": "1", "busy": "36"}
STATE_TONES = {"DONE": "good", "ESCALATED": "bad", "REVIEW": "waiting", "PAUSED": "waiting", "WORKING": "busy"}


class Styled(str):
    """Text that is safe already, and may hold colours of ours."""


def safe(text: str) -> str:
    return _CONTROL.sub("", text)


def paint(text: str, tone: str) -> Styled:
    coloured = tone in _COLOURS and sys.stdout.isatty() and not os.environ.get("NO_COLOR")
    return Styled(f"\x1b[{_COLOURS[tone]}m{safe(text)}\x1b[0m" if coloured else safe(text))


def lines(parts: Iterable[str]) -> Styled:
    return Styled("\n".join(part if isinstance(part, Styled) else safe(part) for part in parts))


def table(header: Sequence[str] | None, rows: Iterable[Sequence[object]]) -> Styled:
    body = [[c if isinstance(c, Styled) else safe("" if c is None else str(c)) for c in row] for row in rows]
    cells: list[Sequence[str]] = [[paint(title, "quiet") for title in header], *body] if header else [*body]
    widths = [max(len(safe(cell)) for cell in column) for column in zip(*cells, strict=True)]
    padded = (
        (cell + " " * (width - len(safe(cell))) for cell, width in zip(row, widths, strict=True)) for row in cells
    )
    return Styled("\n".join("  ".join(row).rstrip() for row in padded))
