"""What the trackers of GitHub and GitLab do alike."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from typing import Generic, NamedTuple, TypeVar

from msgspec.structs import replace

from domain.text import listing
from domain.trackers.port import Issue, marker

CLAIM = "harmonic:claimed"
"""A label, since the account is often the operator's own, and its assignments could not be told from ours."""

Raw = TypeVar("Raw")


def gone(ref: str) -> Issue:
    return Issue(ref, "", "", "", state="dropped")


def held_by(blockers: Sequence[str]) -> str | None:
    return f"Its issue is blocked by {listing(blockers)}, which this Workspace does not mirror." if blockers else None


class Links(NamedTuple):
    """By ref. `elsewhere` names the open blockers in other repositories. `by_outsiders` may not label."""

    parents: dict[str, str]
    blockers: dict[str, list[str]]
    elsewhere: dict[str, list[str]]
    by_outsiders: set[str]


class NumberedIssues(ABC, Generic[Raw]):
    """Each write looks first, so that an issue which was moved away is not written to in its new home."""

    async def poll(self, watched: Collection[str]) -> list[Issue]:
        raws = await self._open()
        listed = {self._issue(raw).ref for raw in raws}
        raws += [raw for ref in watched if ref not in listed and (raw := await self._one(ref))]
        links = await self._links(raws)
        found = {
            issue.ref: replace(
                issue,
                parent=links.parents.get(issue.ref),
                blockers=tuple(links.blockers.get(issue.ref, ())),
                held=held_by(links.elsewhere.get(issue.ref, ())),
                by_outsider=issue.ref in links.by_outsiders,
            )
            for issue in map(self._issue, raws)
        }
        return [*found.values(), *(gone(ref) for ref in watched if ref not in found)]

    async def issue(self, ref: str) -> Issue:
        raw = await self._one(ref)
        return self._issue(raw) if raw else gone(ref)

    async def edited_by_outsider(self, ref: str, label: str) -> str | None:
        raw = await self._one(ref)
        return await self._outsider(raw, label.casefold()) if raw else None

    async def claim(self, ref: str) -> None:
        if (raw := await self._one(ref)) and self._issue(raw).state == "open":
            await self._mark(raw, claimed=True)

    async def release(self, ref: str) -> None:
        if raw := await self._one(ref):
            await self._mark(raw, claimed=False)

    async def comment(self, ref: str, text: str, key: str) -> None:
        if await self._one(ref) and not any(marker(key) in made for made in await self._our_comments(ref)):
            await self._comment(ref, f"{text}\n\n{marker(key)}")

    async def close(self, ref: str, *, done: bool) -> None:
        if raw := await self._one(ref):
            if self._issue(raw).state == "open":
                await self._close(ref, done)
            await self._mark(raw, claimed=False)

    @abstractmethod
    async def _open(self) -> list[Raw]: ...

    @abstractmethod
    async def _one(self, ref: str) -> Raw | None:
        """None only when it is gone while the repository's other issues can still be read."""

    @abstractmethod
    def _issue(self, raw: Raw) -> Issue: ...

    @abstractmethod
    async def _links(self, raws: Sequence[Raw]) -> Links: ...

    @abstractmethod
    async def _outsider(self, raw: Raw, label: str) -> str | None: ...

    @abstractmethod
    async def _mark(self, raw: Raw, *, claimed: bool) -> None: ...

    @abstractmethod
    async def _our_comments(self, ref: str) -> list[str]: ...

    @abstractmethod
    async def _comment(self, ref: str, text: str) -> None: ...

    @abstractmethod
    async def _close(self, ref: str, done: bool) -> None: ...
