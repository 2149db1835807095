"""A diff as highlighted lines. This is slow work, so call it off the event loop."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from markupsafe import Markup

if TYPE_CHECKING:
    import pygit2

LINES_AT_FIRST = 2000
"""Files past this many lines in all are fetched when they are opened."""
LINES_IN_A_FILE = 10_000
LINE_LENGTH = 2000

_KINDS = {"+": "added", "-": "removed", " ": "same"}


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
    import pygit2

    files, room = [], LINES_AT_FIRST
    for number, patch in enumerate(pygit2.Diff.parse_diff(f"{diff}\n".encode(errors="replace")) if diff else ()):
        if patch is None or only not in (None, number):
            continue
        same, added, removed = patch.line_stats
        file = File(number, _text(patch.delta.new_file.raw_path), _note(patch.delta), added, removed)
        size = same + added + removed
        file.too_long = size > LINES_IN_A_FILE
        file.deferred = only is None and size > room and not file.too_long
        if not (file.too_long or file.deferred):
            room -= size
            file.lines = [line for hunk in patch.hunks for line in _lines(hunk, file.path)]
        files.append(file)
    return files


def _note(delta: "pygit2.DiffDelta") -> str:
    old, new = delta.old_file, delta.new_file
    status = {"A": "new", "D": "deleted", "R": f"renamed from {_text(old.raw_path)}"}.get(delta.status_char())
    mode = f"mode {old.mode:o} to {new.mode:o}" if old.mode and new.mode and old.mode != new.mode else None
    return ", ".join(filter(None, (status, mode, "binary" if delta.is_binary else None)))


def _lines(hunk: "pygit2.DiffHunk", path: str) -> list[Line]:
    """Each side is highlighted as a whole, so that a string or comment keeps its colour over several lines."""
    lines = [line for line in hunk.lines if line.origin in _KINDS]
    old, new = (iter(_highlight([_text(n.raw_content) for n in lines if n.origin != other], path)) for other in "+-")
    span = f"@@ -{hunk.old_start},{hunk.old_lines} +{hunk.new_start},{hunk.new_lines} @@"
    found = [Line("hunk", None, None, Markup.escape(span))]
    for line in lines:
        before, after = (next(old) if line.origin != "+" else None), (next(new) if line.origin != "-" else None)
        numbers = (line.old_lineno if before is not None else None, line.new_lineno if after is not None else None)
        found.append(Line(_KINDS[line.origin], *numbers, Markup(after or before or "")))
    return found


def _highlight(lines: list[str], path: str) -> list[str]:
    from pygments import highlight
    from pygments.formatters import HtmlFormatter
    from pygments.lexers import TextLexer, find_lexer_class_for_filename

    lexer = (find_lexer_class_for_filename(path) or TextLexer)(stripnl=False)
    # Pygments would break a line at a carriage return, and the numbers would slip.
    bare = (line.rstrip("\r\n").replace("\r", "␍") for line in lines)
    source = "".join(f"{line[:LINE_LENGTH]}{'…' * (len(line) > LINE_LENGTH)}\n" for line in bare)
    marked: list[str] = highlight(source, lexer, HtmlFormatter(nowrap=True, classprefix="t-")).split("\n")
    return marked if len(marked) > len(lines) else str(Markup.escape(source)).split("\n")


def _text(raw: bytes | None) -> str:
    return (raw or b"").decode(errors="replace")
