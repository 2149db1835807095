"""Finding parts by their name, description or text."""

import re
from dataclasses import dataclass
from enum import StrEnum

from domain.prompts.outline import Outline
from domain.prompts.part import Kind, Part
from domain.prompts.parts import PARTS

_AROUND = 40


class Field(StrEnum):
    NAME = "name"
    DESCRIPTION = "description"
    TEXT = "text"


@dataclass(frozen=True)
class Match:
    """`excerpt` is from the last of the `fields` that matched, which is the one least in sight."""

    part: Part
    fields: list[Field]
    excerpt: str


def search(outline: Outline, query: str) -> list[Match]:
    """Case and line breaks do not count. Parts whose name matches come first."""
    if not query.strip():
        return []
    phrase = re.compile(re.escape(_flat(query)), re.IGNORECASE)
    matches = []
    for part in PARTS.values():
        text = " ".join(outline.critics.values()) if part.kind is Kind.PER_CRITIC else outline.text(part)
        fields = {Field.NAME: f"{part.name} ({part.key})", Field.DESCRIPTION: part.description, Field.TEXT: text}
        if hits := {field: hit for field, held in fields.items() if (hit := phrase.search(_flat(held)))}:
            matches.append(Match(part, list(hits), _excerpt(list(hits.values())[-1])))
    return sorted(matches, key=lambda match: Field.NAME not in match.fields)


def _flat(text: str) -> str:
    return " ".join(text.split())


def _excerpt(hit: re.Match[str]) -> str:
    start, end = max(0, hit.start() - _AROUND), hit.end() + _AROUND
    return "…" * (start > 0) + hit.string[start:end] + "…" * (end < len(hit.string))
