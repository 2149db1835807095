"""What Harmonic needs of an issue tracker. Every adapter passes the same contract suite.

A passing fault raises UnavailableError, and one that a person must mend raises NeedsOperatorError.
"""

from collections.abc import Collection
from typing import Literal, Protocol

from domain.errors import NeedsOperatorError
from domain.log import Value

Kind = Literal["github", "gitlab", "forgejo", "jira", "local-markdown"]
Via = Literal["Configured", "Detected", "Code Repository"]
NAMES: dict[Kind, str] = {
    "github": "GitHub",
    "gitlab": "GitLab",
    "forgejo": "Forgejo",
    "jira": "Jira",
    "local-markdown": "Local Markdown",
}
RESEARCH = "wayfinder:research"


class Issue(Value, frozen=True):
    """`ref` names it within its tracker: `88`, `SHOP-12`, `checkout/01`, `milestone-3`.

    `parent` and `blockers` are refs, from the tracker's own links and from lines in the bodies. An issue that was
    deleted or moved away is `dropped`, like one closed as not planned. `epic` is set where the tracker itself says so.
    A blocker that no poll has seen is taken to be closed. Where that may be wrong, `held` says why no work may start.
    """

    ref: str
    title: str
    body: str
    url: str
    labels: tuple[str, ...] = ()
    state: Literal["open", "done", "dropped"] = "open"
    parent: str | None = None
    blockers: tuple[str, ...] = ()
    epic: bool = False
    held: str | None = None
    by_outsider: bool = False
    """Its author could not label it, as far as the tracker tells."""


class Triage(Value, frozen=True):
    """The labels that this tracker uses for each role. They match whatever their case."""

    ready_for_agent: str = "ready-for-agent"
    ready_for_human: str = "ready-for-human"
    epic: str = "epic"
    wayfinder_map: str = "wayfinder:map"


def marker(key: str) -> str:
    """Ends a comment, unseen, so that a second try finds the first."""
    return f"<!-- harmonic:{key} -->"


class Tracker(Protocol):
    async def verify(self) -> str:
        """The account that Harmonic acts as."""

    async def poll(self, watched: Collection[str]) -> list[Issue]:
        """Every open issue, and each of `watched` whatever its state. It returns all of that, or raises."""

    async def issue(self, ref: str) -> Issue:
        """As it is this moment. Its links may be left out."""

    async def edited_by_outsider(self, ref: str, label: str) -> str | None:
        """Who changed its title or body after `label` was put on it, if they could not have put it there."""

    async def claim(self, ref: str) -> None:
        """Show that an agent is at work on it. Like the writes below, it is safe to repeat."""

    async def release(self, ref: str) -> None: ...

    async def comment(self, ref: str, text: str, key: str) -> None:
        """At most one comment is ever made for each `key`."""

    async def close(self, ref: str, *, done: bool) -> None:
        """Close it as done, or as not planned."""


class Resolved(Value, frozen=True):
    """A Workspace's tracker. `source` tells it from any other, such as `github:github.com/acme/shop`."""

    kind: Kind
    via: Via
    source: str
    triage: Triage
    tracker: Tracker


class UnresolvedError(NeedsOperatorError):
    """The Workspace has no tracker that can be used."""

    def __init__(
        self, line: Literal["No Tracker declared", "Unsupported Tracker", "Tracker misconfigured"], why: str
    ) -> None:
        super().__init__(f"{line}: {why}")
        self.line: str = line
