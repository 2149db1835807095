"""Putting values into a text. A value is never read again, so the braces in it stay text."""

import re
from collections.abc import Callable

from domain.prompts.placeholders import PLACEHOLDERS

_BRACED = re.compile(r"\{(fragment\.[^{}\n]*|[A-Za-z]+)\}")
_MATERIAL = "|".join(name for name, placeholder in PLACEHOLDERS.items() if placeholder.material)
_FENCED_BY_HAND = re.compile(rf"^```+\w*\n(\{{(?:{_MATERIAL})\}})\n```+$", re.MULTILINE)


def fill(text: str, value_of: Callable[[str], str | None]) -> str:
    """Braces around a name that has no value are left as they are."""
    text = _FENCED_BY_HAND.sub(r"\1", text)  # Our fence would close that one, and leave the material outside both.

    def filled(found: re.Match[str]) -> str:
        value = value_of(found[1])
        if value is None:
            return found[0]
        if found[1] in PLACEHOLDERS and PLACEHOLDERS[found[1]].material:
            value = fenced(value)
        # A fence holds only on lines of its own. A fragment may begin or end with one too.
        inline = value.startswith("```") and found.start() > 0 and text[found.start() - 1] != "\n"
        followed = value.endswith("```") and text[found.end() : found.end() + 1] not in ("", "\n")
        return "\n" * inline + value + "\n" * followed

    return _BRACED.sub(filled, text)


def included(text: str) -> list[str]:
    """The keys of the fragments that a text names, once for each time."""
    return [name for name in _BRACED.findall(text) if name.startswith("fragment.")]


def fenced(material: str) -> str:
    """Text inside a fence that it cannot close."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", material))])
    return "\n".join((fence, material.rstrip("\n"), fence))


def as_meant(typed: str) -> str:
    """Without what editors and browsers add: a byte-order mark, their line endings, blanks that cannot be seen."""
    return "\n".join(line.rstrip() for line in typed.removeprefix("\ufeff").splitlines()).strip()
