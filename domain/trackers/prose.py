"""Markdown as people write it."""

import re
from collections.abc import Iterator

from domain.errors import NeedsOperatorError

_FENCE = re.compile(r"\s*(?:[-*+]\s+)?(`{3,}(?=[^`]*$)|~{3,})")
_COMMENT = re.compile(r"<!--.*?(?:-->|$)")


class FileError(NeedsOperatorError):
    def __init__(self, path: str, line: int, problem: str) -> None:
        super().__init__(f"{path}:{line}: {problem}")


def text_of(path: str, content: bytes) -> str:
    """With no byte-order mark, and every line ending as a line feed."""
    lines = content.splitlines()
    for number, line in enumerate(lines, 1):
        if b"\0" in line or line.decode(errors="replace").encode() != line:
            raise FileError(path, number, "This is not UTF-8 text. Save the file as UTF-8.")
    return b"\n".join(lines).decode("utf-8-sig")


def bare(value: str) -> str:
    """A value without the bold, code marks or quotes around it."""
    return " ".join(value.split()).strip(" *_`\"'“”‘’")


def slug(words: str) -> str:
    """The same for `Ready for agent` and `ready-for-agent`."""
    return "-".join(re.findall(r"[^\W_]+", words.casefold()))


def prose(text: str) -> Iterator[tuple[int, str]]:
    """Each line and its number, from 1, that its author means.

    Blank lines, fenced code, quotations and HTML comments are left out.
    """
    fence, hidden = "", False
    for number, line in enumerate(text.split("\n"), 1):
        if fence:
            mark = line.strip()
            fence = "" if mark.startswith(fence) and not mark.strip(fence[0]) else fence
            continue
        if hidden:
            _, end, line = line.partition("-->")
            hidden = not end
        elif opening := _FENCE.match(line):
            fence = opening[1]
            continue
        if "<!--" in line:
            hidden = line.lstrip().startswith("<!--") and "-->" not in line
            line = _COMMENT.sub("", line)
        if (line := line.strip()) and not line.startswith(">"):
            yield number, line
