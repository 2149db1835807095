"""A folder of tickets, behind the tracker's port."""

import asyncio
import re
from collections.abc import Collection, Mapping
from functools import partial

from msgspec.structs import astuple, replace

from adapters.hosted.issues import gone
from adapters.trackers.files import Files
from adapters.trackers.markdown.ticket import Ticket, closed, parse
from domain.errors import NeedsOperatorError
from domain.text import one_line
from domain.trackers.port import Issue, Triage
from domain.trackers.prose import FileError, slug

_NUMBERED = re.compile(
    r"(?:(?:(?P<feature>[^/]+)/)?issues/)?(?!\d{4}-\d\d-\d\d)(?P<number>\d{1,9})(?:[-_. ][^/]*)?\.md", re.IGNORECASE
)
_SPEC = re.compile(r"(?:(?P<feature>[^/]+)/)?spec\.md", re.IGNORECASE)
_NOTHING = re.compile(r"$|(none|nothing|no|n-a|null)(-|$)")
_BLOCKER = re.compile(r"[\W_]*(?:(?:issue|ticket)\s+)?(?:(\w[\w.-]*?)/(?:issues/)?)?#?(\d{1,9})(?![^\W_])", re.I)
_NEXT = re.compile(r"[,;&+]|\band\b|(?<=\d)\s+(?=#?\d)")


class LocalMarkdown:
    """Whoever can write a ticket can label it, so nobody is an outsider. Claims and comments are not written."""

    def __init__(self, files: Files, folder: str, triage: Triage) -> None:
        self._files, self._folder = files, folder
        self._roles = {slug(label): label for label in astuple(triage)}
        self._parsed: dict[str, tuple[bytes, Ticket]] = {}

    async def verify(self) -> str:
        await self.poll(())
        return await self._files.committer()

    async def poll(self, watched: Collection[str]) -> list[Issue]:
        issues = await asyncio.to_thread(self._issues, await self._read(None))
        return [*issues, *map(gone, sorted(set(watched) - {issue.ref for issue in issues}))]

    async def issue(self, ref: str) -> Issue:
        """Only its own file is read, so that a mistake in another does not hold up work that has begun."""
        found = self._issues(await self._read(ref))
        return replace(found[0], held=None) if found else gone(ref)

    async def edited_by_outsider(self, ref: str, label: str) -> str | None:
        return None

    async def claim(self, ref: str) -> None:
        pass

    async def release(self, ref: str) -> None:
        pass

    async def comment(self, ref: str, text: str, key: str) -> None:
        pass

    async def close(self, ref: str, *, done: bool) -> None:
        for name in await self._read(ref):
            path = self._path(name)
            await self._files.change(path, partial(closed, path, done=done), f"Close ticket {ref}")

    async def _read(self, ref: str | None) -> dict[str, bytes]:
        found = await self._files.read(
            self._folder, lambda name: (own := _ref(name)) is not None and ref in (None, own)
        )
        if found is None:  # Taking that for "no tickets" would cancel every Task.
            raise NeedsOperatorError(
                f"There is no folder {self._folder} in the repository. Create it, or name another."
            )
        return found

    def _path(self, name: str) -> str:
        return f"{self._folder}/{name}"

    def _issues(self, contents: Mapping[str, bytes]) -> list[Issue]:
        names: dict[str, str] = {}
        for name in sorted(contents):
            if (ref := _ref(name)) and (first := names.setdefault(ref, name)) != name:
                raise FileError(self._path(name), 1, f"{self._path(first)} has the same number. Renumber one of them.")
        return [self._issue(ref, names, contents[name]) for ref, name in names.items()]

    def _issue(self, ref: str, names: Mapping[str, str], content: bytes) -> Issue:
        path = self._path(names[ref])
        known = self._parsed.get(path)
        ticket = known[1] if known and known[0] == content else parse(path, content)
        self._parsed[path] = content, ticket
        family, _, last = ref.rpartition("/")
        spec, epic = _within(family, "spec"), last == "spec"
        status = [self._roles.get(slug(ticket.status), ticket.status)] if ticket.state == "open" else []
        blockers, held = [], None
        for line, text in ticket.blockers:
            named = _blockers(text, family)
            if named is None or not names.keys() >= set(named):
                held = f"{path}:{line}: {one_line(text, 60)!r} is not the number of a ticket there. Correct that line."
            blockers += named or []
        return Issue(
            ref,
            ticket.title or (family if epic else "") or names[ref].rpartition("/")[2][:-3],
            ticket.body,
            path,
            tuple(dict.fromkeys(filter(None, [*status, *ticket.labels]))),
            ticket.state,
            spec if spec in names and not epic else None,
            tuple(dict.fromkeys(blockers)),
            epic,
            held,
        )


def _ref(name: str) -> str | None:
    """It leaves out the slug, so that a ticket can be renamed."""
    if found := _NUMBERED.fullmatch(name):
        return _within(found["feature"], f"{int(found['number']):02}")
    return _within(found["feature"], "spec") if (found := _SPEC.fullmatch(name)) else None


def _within(feature: str | None, last: str) -> str:
    return f"{feature}/{last}" if feature else last


def _blockers(text: str, feature: str) -> list[str] | None:
    """None if it names something, and not by number."""
    text = re.sub(r"\([^)]*\)", "", text)
    if _NOTHING.match(slug(text)):
        return []
    found = [_BLOCKER.match(part) for part in _NEXT.split(text)]
    return [_within(one[1] or feature, f"{int(one[2]):02}") for one in found if one] if found[0] else None
