"""What the trackers of GitHub and GitLab do alike."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from typing import Generic, NamedTuple, TypeVar

from msgspec.structs import replace

from domain.trackers.port import Issue

CLAIM = "harmonic:claimed"
"""A label, since the account is often the operator's own, and its assignments could not be told from ours."""

Raw = TypeVar("Raw")


def gone(ref: str) -> Issue:
    return Issue(ref, "", "", "", state="dropped")


class Links(NamedTuple):
    """By ref. `elsewhere` holds the open blockers in other repositories, whose refs are like `acme/lib#5`."""

    parents: dict[str, str]
    blockers: dict[str, list[str]]
    elsewhere: dict[str, Issue]


class NumberedIssues(ABC, Generic[Raw]):
    """A blocker in another repository is reported without labels or text, for as long as it blocks. It is never
    written to, and neither is an issue that was moved away."""

    def __init__(self) -> None:
        self._elsewhere: dict[str, Issue] | None = None

    async def poll(self, watched: Collection[str]) -> list[Issue]:
        raws = await self._open()
        listed = {self._issue(raw).ref for raw in raws}
        raws += [raw for ref in watched if ref not in listed and (raw := await self._own(ref))]
        links = await self._links(raws)
        self._elsewhere = links.elsewhere
        found = {
            issue.ref: replace(
                issue, parent=links.parents.get(issue.ref), blockers=tuple(links.blockers.get(issue.ref, ()))
            )
            for issue in map(self._issue, raws)
        } | links.elsewhere
        return [*found.values(), *(self._absent(ref) for ref in watched if ref not in found)]

    async def issue(self, ref: str) -> Issue:
        if not ref.isdecimal() and self._elsewhere is None:
            await self.poll(())
        raw = await self._own(ref)
        return self._issue(raw) if raw else self._absent(ref)

    async def edited_by_outsider(self, ref: str, label: str) -> str | None:
        raw = await self._own(ref)
        return await self._outsider(raw, label.casefold()) if raw else None

    async def claim(self, ref: str) -> None:
        if (raw := await self._own(ref)) and self._issue(raw).state == "open":
            await self._mark(raw, claimed=True)

    async def release(self, ref: str) -> None:
        if raw := await self._own(ref):
            await self._mark(raw, claimed=False)

    async def comment(self, ref: str, text: str, key: str) -> None:
        marker = f"<!-- harmonic:{key} -->"
        if await self._own(ref) and not any(marker in made for made in await self._our_comments(ref)):
            await self._comment(ref, f"{text}\n\n{marker}")

    async def close(self, ref: str, *, done: bool) -> None:
        if raw := await self._own(ref):
            if self._issue(raw).state == "open":
                await self._close(ref, done)
            await self._mark(raw, claimed=False)

    async def _own(self, ref: str) -> Raw | None:
        return await self._one(ref) if ref.isdecimal() else None

    def _absent(self, ref: str) -> Issue:
        return gone(ref) if ref.isdecimal() else (self._elsewhere or {}).get(ref, replace(gone(ref), state="done"))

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
