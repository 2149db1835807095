"""Links that people write in an issue's body: `Part of #7`, `Blocked by #3, #4`, `Depends on #5`, `- [ ] #8`."""

import re
from collections.abc import Iterable, Iterator, Mapping
from graphlib import CycleError, TopologicalSorter
from typing import Literal

from msgspec.structs import astuple, replace

from domain.trackers.port import RESEARCH, Issue, Triage
from domain.trackers.prose import prose

_Relation = Literal["parent", "blocker", "member"]

_HINTS = ("part", "blocked", "depends", "[ ]", "[x]")
_PHRASE = re.compile(
    r"(?:#{1,6}\s|[-*+]\s|\d+[.)]\s)?[\s*_]*(?:(part\s+of)|blocked[\s-]+by|depends\s+on)(?![^\W_])[\s*_:]*",
    re.IGNORECASE,
)
_ITEM = re.compile(r"(?:[-*+]|\d+[.)])\s+(\[[ xX]\]\s+)?")
_MENTION = re.compile(
    r"[\s*_\[<]*(?:(?i:issue|epic|ticket)\s+)?(?:#(?P<number>\d{1,9})|(?P<key>[A-Z][A-Z0-9_]*-\d{1,9})"
    r"|(?P<site>https?://[^\s<>()]+/)(?P<last>[\w-]+))(?![^\W_])[*_>]*(?:\]\([^)]*\))?"
)
_NEXT = re.compile(r"[,;]|\band\b|&|(?<=\d)\s+(?=#)")
_NUMBERED = re.compile(r"(.*/|[A-Z][A-Z0-9_]*-|)(\d+)")
_FAMILY = re.compile(r".*/|[A-Z][A-Z0-9_]*-|")


def linked(issues: Iterable[Issue], triage: Triage) -> list[Issue]:
    """The issues of one poll, with what their bodies say added to the tracker's own links.

    An issue has one parent: the tracker's own, or else the one that it names, or else an open issue that lists it.
    An outsider's issue says nothing until it has a Triage Label, or anyone could take the team's issues into an Epic.
    Any other label will not do, as issue templates hand those out.
    """
    issues = list(issues)
    numbered = {(found[1], int(found[2])): issue.ref for issue in issues if (found := _NUMBERED.fullmatch(issue.ref))}
    named: dict[str, str] = {}
    listed: dict[str, str] = {}
    blockers: dict[str, list[str]] = {}
    roles = {label.casefold() for label in (*astuple(triage), RESEARCH)}
    heard = (one for one in issues if not one.by_outsider or roles.intersection(map(str.casefold, one.labels)))
    for issue in sorted(heard, key=age):
        for relation, mention in _mentions(issue.body):
            if (ref := _ref(mention, issue, numbered)) is None or ref == issue.ref:
                continue
            if relation == "parent":
                named.setdefault(issue.ref, ref)
            elif relation == "blocker":
                blockers.setdefault(issue.ref, []).append(ref)
            elif issue.state == "open":
                listed.setdefault(ref, issue.ref)
    return [
        replace(
            issue,
            parent=issue.parent or named.get(issue.ref) or listed.get(issue.ref),
            blockers=tuple(dict.fromkeys([*issue.blockers, *blockers.get(issue.ref, ())])),
        )
        for issue in issues
    ]


def age(issue: Issue) -> tuple[int, str]:
    """Sorts the oldest first."""
    return len(issue.ref), issue.ref


def loops(waits: Mapping[int, set[int]]) -> Iterator[list[int]]:
    """Rings that share no node. Once they are taken out, no ring is left."""
    left = {node: sorted(awaited) for node, awaited in sorted(waits.items()) if awaited}
    while True:
        try:
            TopologicalSorter(left).prepare()
        except CycleError as error:
            yield (ring := sorted(set(error.args[1])))
            for node in ring:
                del left[node]
        else:
            return


def _mentions(body: str) -> Iterator[tuple[_Relation, re.Match[str]]]:
    """A phrase with nothing after it, such as the heading `## Blocked by`, speaks for the list below it."""
    lowered = body.lower()
    if not any(hint in lowered for hint in _HINTS):  # Many times quicker than reading its lines.
        return
    above: _Relation | None = None
    for _, line in prose(body):
        if phrase := _PHRASE.match(line):
            relation: _Relation = "parent" if phrase[1] else "blocker"
            rest = line[phrase.end() :]
            above = None if rest else relation
        elif (item := _ITEM.match(line)) and (above or item[1]):
            relation, rest = above or "member", line[item.end() :]
        elif above and _MENTION.match(line):
            relation, rest = above, line
        else:
            above = None
            continue
        if _MENTION.match(rest):
            parts = _NEXT.split(rest) if relation == "blocker" else [rest]
            yield from ((relation, mention) for part in parts if (mention := _MENTION.match(part)))


def _ref(mention: re.Match[str], issue: Issue, numbered: dict[tuple[str, int], str]) -> str | None:
    """`#3` is a neighbour of the issue that says it: `3`, `SHOP-3` or `checkout/03`."""
    if mention["site"]:
        return mention["last"] if issue.url.rpartition("/")[0] + "/" == mention["site"] else None
    if mention["key"]:
        return mention["key"]
    family, number = next(_FAMILY.finditer(issue.ref))[0], int(mention["number"])
    return numbered.get((family, number), f"{family}{number}")
