"""Every part, and what can be wrong with a text for one."""

import re

from domain.errors import unknown
from domain.prompts import fragments, templates
from domain.prompts.filling import included
from domain.prompts.part import Kind, Part
from domain.text import one_line

MAX_TEXT = 100_000

PARTS = {p.key: p for module in (templates, fragments) for p in vars(module).values() if isinstance(p, Part)}
FRAGMENTS = {key: part for key, part in PARTS.items() if part.kind is Kind.FRAGMENT}


def part_named(key: str) -> Part:
    """A fragment answers to its bare name too."""
    if part := PARTS.get(key) or PARTS.get(f"fragment.{key}"):
        return part
    raise unknown("prompt part", key, PARTS, "`harmonic prompt list` shows them all.")


def unfit(part: Part, text: str) -> str | None:
    """Why this is no text for a prompt at all."""
    if len(text) > MAX_TEXT:
        return f"{part.name} can have {MAX_TEXT:,} characters, not {len(text):,}. Shorten it."
    if re.search("[\0\ud800-\udfff]", text):
        return f"{part.name} holds characters that are not text. Save it as UTF-8."
    return None


def flaws(part: Part, text: str) -> list[str]:
    """What is wrong with the text, whatever the other parts say."""
    if problem := unfit(part, text):
        return [problem]
    found = []
    if missing := [phrase for phrase in part.required if phrase not in text]:
        found.append(f"{part.name} must still contain {' and '.join(missing)}.")
    elif part.kind is Kind.TEMPLATE and not text.strip():
        found.append(f"{part.name} cannot be empty. Write a text, or revert it.")
    for key in list(dict.fromkeys(included(text)))[: len(FRAGMENTS) + 1]:
        if key not in FRAGMENTS:
            found.append(str(unknown("fragment", one_line(key, 80), FRAGMENTS, "`harmonic prompt list` shows them.")))
        elif not part.can_include(FRAGMENTS[key]):
            lacking = next(name for name in FRAGMENTS[key].placeholders if name not in part.placeholders)
            found.append(f"{part.name} has no {{{lacking}}} to fill {{{key}}} with. Take that fragment out.")
    return found
