"""What Harmonic needs of a forge. GitLab's merge requests are pull requests here."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Annotated, Literal, Protocol

from msgspec import Meta

from domain.tasks.state import Finding, PullRequest

Sha = Annotated[str, Meta(pattern=r"^[0-9a-f]{40,64}\Z")]


@dataclass(frozen=True)
class Pull:
    """A pull request as the forge has it now. Where only pushes are taken, it has no number."""

    number: int | None
    url: str | None
    branch: str
    head: str
    state: Literal["open", "merged", "closed"]
    merge_commit: str | None = None
    """The commit that the base moved to, whether by a merge, a squash or a rebase."""
    may_conflict: bool = False


@dataclass(frozen=True)
class Pitch:
    base: str
    title: str
    body: str


@dataclass(frozen=True)
class FailedCheck:
    name: str
    url: str | None
    details: str


@dataclass(frozen=True)
class Review:
    """A request for changes. Each new one has a new `id`."""

    id: str
    remarks: tuple[Finding, ...]


class Forge(Protocol):
    async def verify(self) -> None:
        """Raises unless the account may write to the repository."""

    async def open(self, pushed: PullRequest, pitch: Pitch) -> Pull:
        """Safe to repeat: it gives the pull request that an earlier call made."""

    async def look(self, pushed: PullRequest, base: str) -> Pull: ...

    async def failed_checks(self, pull: Pull) -> list[FailedCheck]:
        """Those of the pull request's head."""

    async def requested_changes(self, pull: Pull) -> list[Review]:
        """Those that still stand, from people who may write to the repository, and from nobody else."""

    async def merge(self, pull: Pull, head: str) -> None:
        """Raises RefusedError if the forge will not, as when the head is no longer `head`."""


def opened_earlier(pulls: Iterable[Pull], pushed: PullRequest) -> Pull | None:
    """One that has ended counts only if it had this very work: the branch's name may have been used before."""
    fitting = [
        pull
        for pull in pulls
        if pull.branch == pushed.branch
        and (pull.state == "open" or (pull.head == pushed.head and (pull.number or 0) > pushed.dropped))
    ]
    return min(fitting, key=lambda pull: pull.state != "open", default=None)
