"""Git's diff as highlighted lines. This is slow work, so call it off the event loop.

It is read here because libgit2 refuses some diffs that git writes, such as one that adds an empty file.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

from markupsafe import Markup

if TYPE_CHECKING:
    from pygments.lexer import Lexer

LINES_AT_FIRST = 2000
"""Files past this many lines in all are fetched when they are opened."""
LINES_IN_A_FILE = 10_000
LINE_LENGTH = 2000

_KINDS = {"+": "added", "-": "removed", " ": "same"}
_NOTES = {"new file": "new", "deleted file": "deleted", "new mode": "mode changed", "Binary files": "binary"}


class Line(NamedTuple):
    kind: str
    old: int | None
    new: int | None
    html: Markup


@dataclass
class File:
    number: int
    path: str
    note: str
    added: int
    removed: int
    lines: list[Line] = field(default_factory=list)
    deferred: bool = False
    too_long: bool = False


def read(diff: str, only: int | None = None) -> list[File]:
    files, room = [], LINES_AT_FIRST
    for number, patch in enumerate(f"\n{diff}".split("\ndiff --git ")[1:]):
        if only not in (None, number):
            continue
        header, *hunks = patch.split("\n@@ ")
        added, removed = (sum(hunk.count(f"\n{sign}") for hunk in hunks) for sign in "+-")
        file = File(number, *_path_and_note(header), added, removed)
        size = sum(hunk.count("\n") for hunk in hunks)
        file.too_long = size > LINES_IN_A_FILE
        file.deferred = only is None and size > room and not file.too_long
        if not (file.too_long or file.deferred):
            room -= size
            file.lines = [line for hunk in hunks for line in _lines(hunk, file.path)]
        files.append(file)
    return files


def _path_and_note(header: str) -> tuple[str, str]:
    notes = [note for start, note in _NOTES.items() if f"\n{start} " in header]
    if renamed := re.search(r"\nrename from (.*)\nrename to (.*)", header):
        return _unquoted(renamed[2]), ", ".join([f"renamed from {_unquoted(renamed[1])}", *notes])
    both = header.partition("\n")[0]  # "a/NAME b/NAME", where NAME may hold spaces.
    return _unquoted(both[len(both) // 2 + 1 :]).removeprefix("b/"), ", ".join(notes)


def _unquoted(name: str) -> str:
    """Git writes a name that holds a quote or a control character as a C string."""
    if not name.startswith('"'):
        return name
    return name[1:-1].encode(errors="replace").decode("unicode_escape").encode("latin-1").decode(errors="replace")


def _lines(hunk: str, path: str) -> Iterator[Line]:
    """Each side is highlighted as a whole, so that a string or comment keeps its colour over several lines."""
    heading, *body = hunk.split("\n")
    body = [line for line in body if line[:1] in _KINDS]
    old, new = (
        enumerate(_highlight([line[1:] for line in body if line[0] != other], path), int(start))
        for start, other in zip(re.findall(r"[-+](\d+)", heading), "+-", strict=False)
    )
    yield Line("hunk", None, None, Markup.escape(f"@@ {heading}"))
    for sign in (line[0] for line in body):
        was, before = (None, "") if sign == "+" else next(old)
        now, after = (None, before) if sign == "-" else next(new)
        yield Line(_KINDS[sign], was, now, Markup(after))


def _highlight(lines: list[str], path: str) -> list[str]:
    from pygments import highlight
    from pygments.formatters import HtmlFormatter

    # Pygments would break a line at a carriage return, and the numbers would slip.
    bare = (line.removesuffix("\r").replace("\r", "␍") for line in lines)
    source = "".join(f"{line[:LINE_LENGTH]}{'…' * (len(line) > LINE_LENGTH)}\n" for line in bare)
    marked: list[str] = highlight(source, _lexer(path), HtmlFormatter(nowrap=True, classprefix="t-")).split("\n")
    return marked if len(marked) > len(lines) else str(Markup.escape(source)).split("\n")


@lru_cache(maxsize=256)
def _lexer(path: str) -> "Lexer":
    from pygments.lexers import TextLexer, find_lexer_class_for_filename

    lexer: Lexer = (find_lexer_class_for_filename(path) or TextLexer)(stripnl=False)
    return lexer
