"""Secrets that an agent said in pieces.

An agent streams a few characters an update, and a transcript has each update on its own line. So the
pieces of each voice (its messages, its thoughts, its stderr, one tool's output) are joined and searched.
"""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator
from itertools import accumulate

import msgspec
from msgspec import Struct, field

from adapters.exports.json_text import strings, within
from adapters.redaction import REACH, Cut, Redactor

_TOOL = "tool "
_TOOL_SILENCE = 4 << 20
"""A tool's output is forgotten once this much of the transcript has gone by without more of it."""


class _Content(Struct, frozen=True, gc=False):
    text: str = ""
    content: "_Content | None" = None


class _Output(Struct, frozen=True, gc=False):
    data: str = ""


class _Meta(Struct, frozen=True, gc=False):
    terminal_output: _Output = _Output()
    terminal_output_delta: _Output = _Output()


class _Update(Struct, frozen=True, gc=False, rename="camel"):
    session_update: str = ""
    tool_call_id: str = ""
    content: _Content | list[_Content] | None = None
    meta: _Meta | None = field(name="_meta", default=None)


class _Params(Struct, frozen=True, gc=False):
    update: _Update = _Update()


class _Note(Struct, frozen=True, gc=False):
    kind: str = ""
    text: str = ""


class _Line(Struct, frozen=True, gc=False):
    params: _Params = _Params()
    harmonic: _Note = _Note()


_decode = msgspec.json.Decoder(_Line).decode


class _Piece(Struct, frozen=True, gc=False):
    """A line's offset, the line, and what it adds to a voice."""

    offset: int
    line: bytes
    text: str


class _Stretch(Struct, frozen=True, gc=False):
    pieces: list[_Piece]
    text: str


class Speech:
    def __init__(self, redactor: Redactor) -> None:
        self._redactor = redactor
        self._recent: dict[str, list[_Stretch]] = {}

    def cuts_in(self, block: bytes, offset: int) -> Iterator[Cut]:
        """Give it each block of whole lines in turn. A cut may lie in an earlier one."""
        for voice, pieces in _voices(block, offset).items():
            heard = self._recent.setdefault(voice, [])
            heard.append(_Stretch(pieces, "".join([piece.text for piece in pieces])))
            if len(heard) > 1 or len(pieces) > 1:
                yield from self._across(heard)
                while sum(len(stretch.text) for stretch in heard[1:]) >= REACH:
                    del heard[0]
        self._recent = {
            voice: heard
            for voice, heard in self._recent.items()
            if not voice.startswith(_TOOL) or offset - heard[-1].pieces[-1].offset < _TOOL_SILENCE
        }

    def _across(self, heard: list[_Stretch]) -> Iterator[Cut]:
        before = "".join(stretch.text for stretch in heard[:-1]).encode()
        skipped = max(len(before) - REACH, 0)
        found = self._redactor.find(before[skipped:] + heard[-1].text.encode())
        if not (fresh := [cut for cut in found if skipped + cut.end > len(before)]):
            return
        pieces = [piece for stretch in heard for piece in stretch.pieces]
        starts = list(accumulate([len(piece.text.encode()) for piece in pieces], initial=-skipped))
        for cut in fresh:
            for index in range(bisect_right(starts, cut.start) - 1, bisect_left(starts, cut.end)):
                piece = pieces[index]
                part = cut if starts[index] <= cut.start else cut._replace(id="")
                said = piece.text.encode()
                for string in strings(piece.line):
                    if string.text == said:
                        yield from string.locate(within([part], starts[index], len(said)), piece.offset)


def _voices(block: bytes, offset: int) -> dict[str, list[_Piece]]:
    voices: dict[str, list[_Piece]] = defaultdict(list)
    for line in block.split(b"\n"):
        try:
            message = _decode(line)
        except (msgspec.MsgspecError, UnicodeDecodeError):
            message = _Line()  # An agent can send any shape. Such a line is still searched by itself.
        update = message.params.update
        if type(content := update.content) is _Content and content.text:
            voices[update.session_update].append(_Piece(offset, line, content.text))
        elif update.tool_call_id:
            for text in filter(None, _tool_output(update)):
                voices[_TOOL + update.tool_call_id].append(_Piece(offset, line, text))
        elif message.harmonic.kind == "stderr":
            voices["stderr"].append(_Piece(offset, line, message.harmonic.text))
        offset += len(line) + 1
    return voices


def _tool_output(update: _Update) -> list[str]:
    if update.meta and (streamed := update.meta.terminal_output.data or update.meta.terminal_output_delta.data):
        return [streamed]
    return [part.content.text for part in update.content if part.content] if isinstance(update.content, list) else []
