"""A row of a timeline."""

from typing import Literal, NamedTuple

Tone = Literal["plain", "good", "bad", "waiting"]


class Row(NamedTuple):
    """`file` is the Archive file that goes with it: a transcript, or a check's output."""

    tag: str
    text: str
    tone: Tone = "plain"
    file: str | None = None
