"""What a repository says of its tracker, in two files under docs/agents."""

import re

from domain.log import Value
from domain.trackers.port import NAMES, Kind, Triage, UnresolvedError
from domain.trackers.prose import FileError, bare, prose, slug, text_of

FOLDER = "docs/agents"
TRACKER_FILE = f"{FOLDER}/issue-tracker.md"
LABELS_FILE = f"{FOLDER}/triage-labels.md"

_HEADING = re.compile(r"#*[\s*_]*issue[\s-]+tracker[\s*_]*[:：—–-](.*)", re.IGNORECASE)
_FIELD = re.compile(r"(?:[-*+]\s)?[\s*_]*(path|project)[\s*_]*:[\s*_]*(?:`([^`]*)`.*|(.*))", re.IGNORECASE)
_KINDS: dict[str, Kind] = {kind: kind for kind in NAMES} | {
    "gitea": "forgejo",
    "codeberg": "forgejo",
    "local": "local-markdown",
    "markdown": "local-markdown",
}


class Stated(Value, frozen=True):
    value: str
    line: int


class Declaration(Value, frozen=True):
    kind: Kind
    path: Stated | None = None
    project: Stated | None = None


def declared_tracker(content: bytes) -> Declaration:
    lines = list(prose(text_of(TRACKER_FILE, content)))
    headings = [Stated(bare(found[1].rstrip("#")), number) for number, line in lines if (found := _HEADING.match(line))]
    if not headings:
        raise FileError(TRACKER_FILE, 1, "It names no tracker. Start it with a line such as `# Issue tracker: GitHub`.")
    name = headings[0]
    kind = next((kind for word, kind in _KINDS.items() if f"{slug(name.value)}-".startswith(f"{word}-")), None)
    if kind is None:
        fix = f"Name one of {', '.join(NAMES.values())}, or set tracker.kind."
        raise UnresolvedError("Unsupported Tracker", f"{TRACKER_FILE}:{name.line} names {name.value[:60]!r}. {fix}")
    fields: dict[str, Stated] = {}
    for number, line in lines:
        if (found := _FIELD.match(line)) and (value := bare(found[2] or found[3] or "")):
            fields.setdefault(found[1].casefold(), Stated(value, number))
    return Declaration(kind, fields.get("path"), fields.get("project"))


def declared_labels(content: bytes) -> dict[str, str]:
    """By field of Triage. Rows for other roles are passed over."""
    roles = {slug(role): role for role in Triage.__struct_fields__}
    labels: dict[str, str] = {}
    lines = list(prose(text_of(LABELS_FILE, content)))
    for (number, line), (_, below) in zip(lines, [*lines[1:], (0, "")], strict=False):
        cells = [bare(cell).replace("\\|", "|") for cell in re.split(r"(?<!\\)\|", line.removeprefix("|"))]
        heads_table = re.fullmatch(r"[\s:|-]*\|[\s:|-]*", below)
        if len(cells) < 2 or heads_table or not (role := roles.get(slug(cells[0]))) or not cells[1].strip("-–—"):
            continue
        if "`" in cells[1] or labels.setdefault(role, cells[1]).casefold() != cells[1].casefold():
            raise FileError(LABELS_FILE, number, f"The role {cells[0]} must have exactly one label. Remove the rest.")
    return labels
