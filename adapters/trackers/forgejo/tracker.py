"""A Forgejo repository's issues, behind the tracker's port."""

import asyncio
from collections.abc import Collection
from datetime import UTC, datetime, timedelta
from email.utils import parsedate_to_datetime

from msgspec import Struct, field
from msgspec.structs import replace

from adapters.hosted.client import Client
from adapters.hosted.issues import gone, held_by
from adapters.trackers.forgejo import edits, wire
from domain.errors import NeedsOperatorError
from domain.trackers.links import linked
from domain.trackers.port import RESEARCH, Issue, Triage, marker
from domain.trackers.prose import slug

FEW = 200
"""Dependencies cost a request an issue. With more open issues than this, only those that agents may get are asked."""
_MILESTONE = "milestone-"
_NOT_PLANNED = {"wontfix", "won-t-fix", "not-planned", "duplicate", "invalid", "abandoned"}
_STILL_BLOCKED = 412
_SETTLED = timedelta(seconds=2)


class _Options(Struct):
    enable_issue_dependencies: bool = True


class _Repository(Struct):
    full_name: str
    internal_tracker: _Options = field(default_factory=_Options)


class Forgejo:
    """A claim is an assignment to the token's account."""

    def __init__(self, client: Client, site: str, repository: str, triage: Triage, milestones: bool) -> None:
        self._client, self._site, self._repository, self._milestones = client, site, repository, milestones
        self._home, self._triage = f"repos/{repository}", triage
        self._marks = {label.casefold() for label in (triage.ready_for_agent, RESEARCH)}
        self._blockers: dict[int, tuple[datetime, tuple[str, ...]]] = {}

    async def verify(self) -> str:
        account = await self._account()
        await self._reach()
        return account

    async def poll(self, watched: Collection[str]) -> list[Issue]:
        reply = await self._client.send("GET", self._home)
        home = reply.read(_Repository)
        now = parsedate_to_datetime(reply.headers["date"]) if "date" in reply.headers else datetime.now(UTC)
        rows = await wire.counted(self._client, f"{self._home}/issues", wire.Issue, {"state": "open", "type": "issues"})
        writers = await edits.writers_of(self._client, self._repository)
        issues = {
            str(row.number): replace(self._issue(row), by_outsider=bool(row.user and row.user.login not in writers))
            for row in rows
        }
        if home.internal_tracker.enable_issue_dependencies:
            asked = issues.keys() if len(issues) <= FEW else await asyncio.to_thread(self._for_agents, issues.values())
            for row in rows:
                if (ref := str(row.number)) in asked:
                    issues[ref] = await self._with_blockers(issues[ref], row, home.full_name, now)
        if self._milestones:
            found = await wire.counted(self._client, f"{self._home}/milestones", wire.Milestone, {"state": "open"})
            issues |= {epic.ref: epic for epic in map(self._epic, found)}
        return [*issues.values(), *[await self.issue(ref) for ref in watched if ref not in issues]]

    async def issue(self, ref: str) -> Issue:
        if ref.startswith(_MILESTONE):
            if milestone := await self._client.find(self._path(ref), wire.Milestone):
                return self._epic(milestone)
        elif row := await self._client.find(self._path(ref), wire.Issue):
            return self._issue(row)
        await self._reach()  # A 404 is also what an account gets that has lost its access.
        return gone(ref)

    async def edited_by_outsider(self, ref: str, label: str) -> str | None:
        if ref.startswith(_MILESTONE):
            return None
        row = await self._client.get(self._path(ref), wire.Issue)
        return await edits.outsider(self._client, self._repository, row, label)

    async def claim(self, ref: str) -> None:
        await self._assign(ref, claimed=True)

    async def release(self, ref: str) -> None:
        await self._assign(ref, claimed=False)

    async def comment(self, ref: str, text: str, key: str) -> None:
        if ref.startswith(_MILESTONE):
            return
        path = f"{self._path(ref)}/comments"
        if not any(marker(key) in made.body for made in await wire.uncounted(self._client, path, wire.Comment)):
            await self._client.send("POST", path, {"body": f"{text}\n\n{marker(key)}"})

    async def close(self, ref: str, *, done: bool) -> None:
        """Forgejo keeps no reason for closing."""
        if (await self.issue(ref)).state != "open":
            return
        reply = await self._client.send("PATCH", self._path(ref), {"state": "closed"}, allow=(_STILL_BLOCKED,))
        if reply.status == _STILL_BLOCKED:
            raise NeedsOperatorError(f"Issue {ref} depends on an open issue. Close that, or remove the dependency.")

    def _path(self, ref: str) -> str:
        kind = "milestones" if ref.startswith(_MILESTONE) else "issues"
        return f"{self._home}/{kind}/{ref.removeprefix(_MILESTONE)}"

    async def _account(self) -> str:
        return (await self._client.get("user", wire.User)).login

    async def _reach(self) -> None:
        await self._client.get(f"{self._home}/issues", list[wire.Row], {"limit": 1})

    async def _assign(self, ref: str, *, claimed: bool) -> None:
        if ref.startswith(_MILESTONE):
            return
        account, row = await self._account(), await self._client.get(self._path(ref), wire.Issue)
        assigned = {user.login for user in row.assignees or ()}
        if (account in assigned) != claimed:
            await self._client.send("PATCH", self._path(ref), {"assignees": sorted(assigned ^ {account})})

    def _issue(self, row: wire.Issue) -> Issue:
        labels = tuple(label.name for label in row.labels or ())
        dropped = row.state != "open" and any(slug(label.rpartition("/")[2]) in _NOT_PLANNED for label in labels)
        return Issue(
            str(row.number),
            row.title,
            row.body or "",
            row.html_url,
            labels,
            "open" if row.state == "open" else "dropped" if dropped else "done",
            f"{_MILESTONE}{row.milestone.id}" if row.milestone and self._milestones else None,
        )

    def _epic(self, milestone: wire.Milestone) -> Issue:
        url = f"{self._site}/{self._repository}/milestone/{milestone.id}"
        issue = Issue(f"{_MILESTONE}{milestone.id}", milestone.title, milestone.description or "", url, epic=True)
        return issue if milestone.state == "open" else replace(issue, state="done")

    def _for_agents(self, issues: Collection[Issue]) -> set[str]:
        """Those marked for them, and the Epics above, whose blockers their Members wait for."""
        parents = {issue.ref: issue.parent for issue in linked(issues, self._triage)}
        refs = above = {issue.ref for issue in issues if self._marks & {label.casefold() for label in issue.labels}}
        while above := {parent for ref in above if (parent := parents.get(ref))} - refs:
            refs |= above
        return refs

    async def _with_blockers(self, issue: Issue, row: wire.Issue, home: str, now: datetime) -> Issue:
        """A change of dependencies updates the issue. Closing a blocker in another repository does not."""
        if (known := self._blockers.get(row.id)) and known[0] == row.updated_at:
            return replace(issue, blockers=known[1])
        found = await wire.uncounted(self._client, f"{self._path(issue.ref)}/dependencies", wire.Issue)
        own = [one for one in found if one.repository and one.repository.full_name == home]
        refs = tuple(str(one.number) for one in own)
        if len(own) == len(found) and row.updated_at + _SETTLED <= now:  # Its times are whole seconds.
            self._blockers[row.id] = row.updated_at, refs
        foreign = [_name(one) for one in found if one not in own and one.state != "closed"]
        return replace(issue, blockers=refs, held=held_by(foreign))


def _name(blocker: wire.Issue) -> str:
    """One that the account may not read comes as a stub."""
    return (
        f"{blocker.repository.full_name}#{blocker.number}"
        if blocker.repository and blocker.number
        else "a hidden issue"
    )
