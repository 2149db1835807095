"""Finding secrets in text, and cutting them out.

Finding and cutting are separate passes over a stream. So the size of a redacted file is known before a
byte of it is written, which is what a tar header needs.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import re2

from domain.exports.patterns import ALWAYS, STORED, Pattern

REACH = 1 << 16
"""A match of up to this many bytes is found whole, wherever a stream's chunks end."""

_CONTEXT = 4
_TELLING, _SHORTENED = 6, 400
_JSON_ESCAPES = {'"': '"', "\\": "\\\\", "/": "/", "\n": "n", "\r": "r", "\t": "t", "\b": "b", "\f": "f"}
_OWNERS = [name for name, regex in ALWAYS.items() for _ in range(re2.compile(regex).groups)]


class Cut(NamedTuple):
    """Bytes to take out. With no `id` it is the rest of a secret that began earlier, and leaves no marker."""

    start: int
    end: int
    id: str
    quoted: bool = False

    @property
    def marker(self) -> bytes:
        text = f"[REDACTED:{self.id}]" if self.id else ""
        return (f'"{text}"' if self.quoted else text).encode()


class _Rule(NamedTuple):
    """With no `id`, the baseline: one expression, whose groups tell its patterns apart."""

    id: str
    regex: Any

    def cuts(self, data: bytes, start: int = 0) -> Iterator[tuple[int, Cut]]:
        """Each with where its match began, which may be before the secret does."""
        for match in self.regex.finditer(data, start):
            group = 0 if self.id else match.lastindex
            if match.end() > match.start():
                yield match.start(), Cut(match.start(group), match.end(group), self.id or _OWNERS[group - 1])


class Redactor:
    """The baseline, the `added` patterns and the `values` of Secrets. Each is looked for on its own, so
    that a match of one cannot hide part of another's."""

    def __init__(self, added: Sequence[Pattern] = (), values: Iterable[str] = ()) -> None:
        spelt = sorted({_spellings(value) for value in values if value})
        stored = [_Rule(STORED, _compile(spelt, longest_match=True))] if spelt else []
        self._added = [_Rule(pattern.id, pattern.compile()) for pattern in added]
        self._rules = [*stored, _Rule("", _compile(ALWAYS.values())), *self._added]
        self._built_in = _compile([*spelt, *ALWAYS.values()], never_capture=True)

    def text(self, text: str) -> str:
        data = text.encode(errors="replace")
        return b"".join(without([data], self.find(data))).decode(errors="replace")

    def find(self, data: bytes) -> list[Cut]:
        rules = self._rules if self._built_in.search(data) else self._added  # Most text holds no secret.
        return merged(cut for rule in rules for _, cut in rule.cuts(data)) if rules else []

    def scan(self, chunks: Iterable[bytes]) -> list[Cut]:
        """What `find` would give for the chunks joined, holding only one of them at a time."""
        cuts: list[Cut] = []
        window, base, resume = b"", 0, [0] * len(self._rules)

        def settle(limit: int) -> None:
            for index, rule in enumerate(self._rules):
                for began, cut in rule.cuts(window, resume[index] - base):
                    if began >= limit:
                        break
                    cuts.append(Cut(base + cut.start, base + cut.end, cut.id))
                    resume[index] = base + cut.end
                resume[index] = max(resume[index], base + limit)

        for chunk in chunks:
            window += chunk
            if len(window) > 2 * REACH:
                settle(len(window) - REACH)
                dropped = len(window) - REACH - _CONTEXT
                window, base = window[dropped:], base + dropped
        settle(len(window))
        return merged(cuts)

    def in_escaped(self, data: bytes) -> Iterator[int]:
        """Where the baseline or a value matches. These, unlike added patterns, see through JSON's escapes."""
        return (match.start() for match in self._built_in.finditer(data))

    @property
    def has_added(self) -> bool:
        return bool(self._added)

    def matches_added(self, data: bytes) -> bool:
        return any(rule.regex.search(data) for rule in self._added)


def merged(cuts: Iterable[Cut]) -> list[Cut]:
    """In order, with those that overlap made one."""
    result: list[Cut] = []
    for cut in sorted(cuts, key=lambda cut: (cut.start, -cut.end, bool(cut.id))):
        if not result or cut.start >= result[-1].end:
            result.append(cut)
        elif cut.end > result[-1].end:
            result[-1] = result[-1]._replace(end=cut.end)
    return result


def without(chunks: Iterable[bytes], cuts: Iterable[Cut]) -> Iterator[bytes]:
    """The stream with a marker in place of each of the `merged` cuts."""
    pending, offset = iter(cuts), 0
    cut = next(pending, None)
    for chunk in chunks:
        kept, view = 0, memoryview(chunk)
        parts: list[bytes | memoryview] = []
        while cut and cut.start < offset + len(chunk):
            if cut.start >= offset:
                parts += [view[kept : cut.start - offset], cut.marker]
            kept = cut.end - offset
            if kept > len(chunk):
                break
            cut = next(pending, None)
        yield b"".join([*parts, view[kept:]]) if parts or kept else chunk
        offset += len(chunk)


def _compile(alternatives: Iterable[str], *, longest_match: bool = False, never_capture: bool = False) -> Any:
    options = re2.Options()
    # The memory is a ceiling, not a cost. Too near it, RE2 falls back on a matcher that is fifty times slower.
    options.log_errors, options.max_mem = False, 512 << 20
    options.longest_match, options.never_capture = longest_match, never_capture
    return re2.compile("|".join(alternatives).encode(), options)


def _spellings(value: str) -> str:
    """An expression for a value as it stands, in a URL, or in a JSON string at any depth.

    It also matches the start of the value before an ellipsis, which is what a title that was cut short holds.
    """
    spelt = [_spelling(character) for character in value]
    head, rest = spelt[:_TELLING], spelt[_TELLING:_SHORTENED]
    return "".join([*head, *(f"(?:…|{one}" for one in rest), *spelt[_SHORTENED:], ")" * len(rest)])


def _spelling(character: str) -> str:
    if character.isascii() and character.isalnum():
        return character
    units = character.encode("utf-16-be").hex(" ", 2).split()
    forms = [
        rf"\x{{{ord(character):x}}}",
        "".join(rf"\\+u(?i:{unit})" for unit in units),
        "".join(f"%(?i:{byte:02x})" for byte in character.encode()),
    ]
    if character in _JSON_ESCAPES:
        forms.append(rf"\\+{_JSON_ESCAPES[character]}")
    return f"(?:{'|'.join(forms)})"
