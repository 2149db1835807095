"""One ticket's file.

Front matter is read line by line, like the rest: YAML would take `#1` for a comment and `010` for eight.
"""

import re
from codecs import BOM_UTF8
from dataclasses import dataclass, field
from typing import Literal

from domain.trackers.prose import FileError, bare, prose, slug, text_of

_FIELD = re.compile(
    r"(?P<lead>\s*(?:[-*+]\s|#{1,6}\s)?[\s*_]*(?P<name>status|labels?|title|blocked[\s_-]*by|depends[\s_-]*on)"
    r"[\s*_]*(?:[:：](?:[*_]+(?=\s|$))?|$)\s*)(?P<value>.*)",
    re.IGNORECASE,
)
_NAMES = {"s": "status", "l": "labels", "t": "title", "b": "blockers", "d": "blockers"}
_ITEM = re.compile(r"[-*+]\s+(?:\[[ xX]\]\s+)?(.*)")
_HEADING = re.compile(r"#{1,6}\s+(.*?)(?:\s#+)?|#([^\W\d].*)")
_DONE = re.compile(r"\W*(done|closed|completed?|merged|shipped)([^\w?]*$|\s+(in|on|by|as|via)\b|\s+[^a-z?]|[:,;.(])")
_DROPPED = re.compile(r"((closed|done)-(as-)?)?(not-planned|wont-?fix|won-t-(fix|do)|cancell?ed|duplicate)(-.*)?")


@dataclass
class Ticket:
    """Lines are numbered from 1. `header` is the line that a missing status would follow."""

    title: str = ""
    body: str = ""
    status: str = ""
    status_line: int = 0
    header: int = 0
    front_matter: bool = False
    labels: list[str] = field(default_factory=list)
    blockers: list[tuple[int, str]] = field(default_factory=list)

    @property
    def state(self) -> Literal["open", "done", "dropped"]:
        if _DROPPED.fullmatch(slug(self.status)):
            return "dropped"
        return "done" if _DONE.match(re.sub(r"[*`]", "", self.status.casefold())) else "open"


def parse(path: str, content: bytes) -> Ticket:
    lines = text_of(path, content).split("\n")
    front = _end_of_front_matter(lines)
    ticket = Ticket(header=max(front - 1, 0), front_matter=bool(front))
    used, listing, titled, at_top = set(range(1, front + 1)), "", False, True
    for number, line in prose("\n".join(lines)):
        if line.startswith("<<<<<<< "):
            raise FileError(path, number, "A merge conflict is left in it. Resolve that.")
        if number <= front:
            line = re.sub(r"^#.*|\s#\s.*", "", line)
        if not titled and number > front and (title := _title(line, lines[number : number + 1])):
            ticket.title, ticket.header, titled = ticket.title or title, ticket.header or number, True
            used |= {number} if line.startswith("#") else {number, number + 1}
        elif (found := _FIELD.fullmatch(line)) and _take(path, ticket, number, found, number <= front, at_top):
            below = not bare(found["value"]) and (_name(found) != "status" or line.startswith("#"))
            listing = _name(found) if below else ""
            used.add(number)
        elif listing == "status" and not line.startswith("#"):
            ticket.status, ticket.status_line, listing = bare(line), number, ""
            used.add(number)
        elif listing and (item := _ITEM.match(line)):
            _add(path, ticket, number, listing, item[1])
            used.add(number)
        else:
            listing, at_top = "", at_top and not _HEADING.fullmatch(line)
    ticket.body = "\n".join(line for number, line in enumerate(lines, 1) if number not in used).strip()
    return ticket


def closed(path: str, content: bytes, *, done: bool) -> bytes:
    """The file with its status changed, and every other byte as it was."""
    ticket, status = parse(path, content), "done" if done else "wontfix"
    if ticket.state != "open":
        return content
    mark = BOM_UTF8 if content.startswith(BOM_UTF8) else b""
    lines = content.removeprefix(mark).splitlines(keepends=True)
    if ticket.status_line:
        old = lines[ticket.status_line - 1].decode()
        line = old.rstrip("\r\n")
        start = found.start("value") if (found := _FIELD.fullmatch(line)) else 0
        if ticket.status:
            words = r"\s+".join(map(re.escape, ticket.status.split()))
            new = line[:start] + re.sub(words, status, line[start:], count=1)
        else:
            new = f"{line[:start].rstrip()} {status}"
        lines[ticket.status_line - 1] = (new + old[len(line) :]).encode()
    else:
        ending = found_ending[0] if (found_ending := re.search(rb"\r\n|\r|\n", content)) else b"\n"
        at = ticket.header + (lines[ticket.header : ticket.header + 1] or [b""])[0].startswith(b"=")
        gap = ending if at and not lines[at - 1].endswith((b"\n", b"\r")) else b""
        lines.insert(at, gap + f"{'status:' if ticket.front_matter else '**Status:**'} {status}".encode() + ending)
    return mark + b"".join(lines)


def _end_of_front_matter(lines: list[str]) -> int:
    marks = [(number, line.strip()) for number, line in enumerate(lines, 1) if line.strip()]
    if len(marks) < 2 or marks[0][1] != "---" or not re.match(r"#|[\w -]+:", marks[1][1]):
        return 0
    return next((number for number, line in marks[1:] if line in ("---", "...")), 0)


def _title(line: str, below: list[str]) -> str:
    if heading := _HEADING.fullmatch(line):
        return " ".join((heading[1] or heading[2] or "").split())
    return line if below and re.fullmatch(r"=+\s*", below[0]) else ""


def _name(found: re.Match[str]) -> str:
    return _NAMES[found["name"].casefold()[0]]


def _take(path: str, ticket: Ticket, number: int, found: re.Match[str], in_front: bool, at_top: bool) -> bool:
    """Whether the line is a field. Under a later heading, a second status is just text, as in a bug report."""
    name, value = _name(found), bare(found["value"])
    colon = bool(re.search("[:：]", found["lead"]))
    if not (colon or found["lead"].startswith("#")):
        return False
    if name == "title":
        ticket.title = value if in_front else ticket.title
        return in_front
    if name != "status":
        _add(path, ticket, number, name, found["value"])
    elif not ticket.status:
        ticket.status, ticket.status_line = value, number if colon else 0
    elif at_top and value and slug(value) != slug(ticket.status):
        raise FileError(path, number, f"Line {ticket.status_line} gives another status. Keep one of the two.")
    else:
        return False
    return True


def _add(path: str, ticket: Ticket, number: int, name: str, value: str) -> None:
    if value.count("[") > value.count("]"):
        raise FileError(path, number, "This list does not end on its line. Write it as `[one, two]`.")
    if name == "labels":
        labels = (bare(label) for label in re.split(r"[,;]|`\s+`", bare(value).strip("[]")))
        ticket.labels += [label for label in labels if slug(label) not in ("", "none", "null")]
    elif name == "blockers" and bare(value):
        ticket.blockers.append((number, bare(value)))
