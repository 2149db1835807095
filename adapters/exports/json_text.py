"""Redacting JSON so that it stays JSON.

A pattern is matched against what a string says, not against how it is escaped, and a cut never leaves its
string. No string spans lines, so this works a line at a time, on JSON lines and on a whole document alike.
"""

import json
import re
from collections.abc import Iterable, Iterator

import msgspec

from adapters.redaction import Cut, Redactor, merged

_STRING = rb'"(?:[^"\\]++|\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})*+"'
_TOKEN = re.compile(rb"(?P<string>%b)(?P<colon>\s*:\s*)?|-?\d[\d.eE+-]*" % _STRING)
_ONLY_TOKENS = re.compile(rb"(?:%b|[\s\d{}\[\]:,.eE+-]++|true|false|null)*+" % _STRING)
_ESCAPE = re.compile(rb"\\u[dD][89abAB]..\\u[dD][c-fC-F]..|\\u....|\\.")
_LONGEST_KEY = 200
_decode = msgspec.json.Decoder(str).decode


class JsonString:
    """The `text` of a string in a line, and the way back from a place in that text to one in the line."""

    def __init__(self, token: re.Match[bytes]) -> None:
        self._start, self._raw = token.start() + 1, token["string"][1:-1]
        try:
            self.text = _decode(token["string"]).encode()
        except (msgspec.DecodeError, UnicodeDecodeError):  # Broken UTF-8, or half a surrogate pair.
            self.text = _ESCAPE.sub(lambda escape: _unescape(escape[0]), self._raw)

    def locate(self, cuts: Iterable[Cut], offset: int) -> Iterator[Cut]:
        """`offset` is the line's own, in its file."""
        escapes, shift = _ESCAPE.finditer(self._raw), 0
        escape = next(escapes, None)

        def place(index: int) -> int:
            nonlocal escape, shift
            while escape and escape.start() < index + shift:
                shift += 1 if len(escape[0]) == 2 else len(escape[0]) - len(_unescape(escape[0]))
                escape = next(escapes, None)
            return offset + self._start + index + shift

        return (Cut(place(cut.start), place(cut.end), cut.id) for cut in merged(cuts))


def strings(line: bytes) -> Iterator[JsonString]:
    return (JsonString(token) for token in _TOKEN.finditer(line) if token["string"])


def whole_lines(chunks: Iterable[bytes]) -> Iterator[tuple[int, bytes]]:
    """The stream in blocks that end where a line does, each with its offset."""
    offset = 0
    partial: list[bytes] = []
    for chunk in chunks:
        if end := chunk.rfind(b"\n") + 1:
            block, partial = b"".join([*partial, memoryview(chunk)[:end]]), []
            yield offset, block
            offset += len(block)
        partial.append(chunk[end:])
    if rest := b"".join(partial):
        yield offset, rest


def cuts_in(redactor: Redactor, block: bytes, offset: int) -> Iterator[Cut]:
    """Few lines hold a secret. The block is searched as a whole, and only those are taken apart."""
    suspects = list(redactor.in_escaped(block))
    if redactor.has_added:
        suspects += _lines_with_added(redactor, block, 0)
    end = 0
    for place in sorted(suspects):
        if place >= end:
            start, end = block.rfind(b"\n", 0, place) + 1, block.find(b"\n", place) + 1 or len(block)
            yield from _in_line(redactor, block[start:end], offset + start)


def _lines_with_added(redactor: Redactor, block: bytes, offset: int) -> Iterator[int]:
    if _may_match_added(redactor, block):
        half = len(block) // 2
        if middle := block.find(b"\n", half, -1) + 1 or block.rfind(b"\n", 0, half) + 1:
            yield from _lines_with_added(redactor, block[:middle], offset)
            yield from _lines_with_added(redactor, block[middle:], offset + middle)
        else:
            yield offset


def _may_match_added(redactor: Redactor, block: bytes) -> bool:
    """Reads the block as if it were one string, with NUL for each quote that opens or closes a real one."""
    flat = block.replace(rb"\\", rb"\u005c").replace(rb"\"", rb"\u0022").replace(b'"', b"\0")
    try:
        text: bytes = json.loads(b'"%b"' % flat, strict=False).encode(errors="replace")
    except ValueError:
        return True
    return b"\\u0000" in block or any(redactor.matches_added(text.replace(b"\0", edge)) for edge in (b'"', b"\n"))


def _in_line(redactor: Redactor, line: bytes, offset: int) -> Iterator[Cut]:
    if not _ONLY_TOKENS.fullmatch(line):  # Not JSON, or cut short by a crash.
        yield from (Cut(offset + cut.start, offset + cut.end, cut.id) for cut in redactor.find(line))
        return
    key, key_end = b"", -1
    for token in _TOKEN.finditer(line):
        # Some secrets are known only by their key: "SecretAccessKey": "...".
        named = key if token.start() == key_end else b""
        if token["string"]:
            string = JsonString(token)
            found = redactor.find(string.text)
            if named:
                found += within(redactor.find(named + b'"%b"' % string.text), len(named) + 1, len(string.text))
            if found:
                yield from string.locate(found, offset)
        elif found := list(within(redactor.find(named + token[0]), len(named), len(token[0]))):
            yield Cut(offset + token.start(), offset + token.end(), found[0].id, quoted=True)
        if token["colon"] and token.end() - token.start() <= _LONGEST_KEY:
            key, key_end = token[0], token.end()


def within(cuts: Iterable[Cut], start: int, length: int) -> Iterator[Cut]:
    """What the cuts take from one stretch of a text, counted from the start of that stretch."""
    for cut in cuts:
        if (first := max(cut.start - start, 0)) < (last := min(cut.end - start, length)):
            yield Cut(first, last, cut.id)


def _unescape(escape: bytes) -> bytes:
    return str(json.loads(b'"%b"' % escape)).encode(errors="replace")
