"""The lines of a Markdown text that its author means, as against those that they only show."""

import re
from collections.abc import Iterator

_FENCE = re.compile(r"\s*(?:[-*+]\s+)?(`{3,}(?=[^`]*$)|~{3,})")
_COMMENT = re.compile(r"<!--.*?(?:-->|$)")


def prose(text: str) -> Iterator[tuple[int, str]]:
    """Each line and its number, from 1. Blank lines, fenced code, quotations and HTML comments are left out."""
    fence, hidden = "", False
    for number, line in enumerate(text.split("\n"), 1):
        if fence:
            bare = line.strip()
            fence = "" if bare.startswith(fence) and not bare.strip(fence[0]) else fence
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
