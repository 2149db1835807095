"""Pull requests on GitHub and its Enterprise Server."""

from itertools import count
from urllib.parse import quote

from msgspec import Struct, field

from adapters.forges import replies
from adapters.forges.replies import Permission, Permissions, User
from adapters.hosted.client import Client
from domain.forges.port import FailedCheck, Pitch, Pull, Review, Sha, opened_earlier
from domain.tasks.state import Finding, PullRequest

_PAGE = 100
_EVERY = {"per_page": _PAGE}


class _Repository(Struct):
    """The `allow` fields are there only for accounts that may write."""

    permissions: Permissions = field(default_factory=Permissions)
    allow_merge_commit: bool = True
    allow_squash_merge: bool = True


class _Head(Struct):
    ref: str
    sha: Sha


class _Pull(Struct):
    number: int
    html_url: str
    state: str
    head: _Head
    merged_at: str | None = None
    merge_commit_sha: str | None = None
    mergeable: bool | None = None

    def read(self) -> Pull:
        known = (self.number, self.html_url, self.head.ref, self.head.sha)
        if self.merged_at:  # Until then, merge_commit_sha is a trial merge.
            return Pull(*known, "merged", self.merge_commit_sha)
        return Pull(*known, "open" if self.state == "open" else "closed", may_conflict=self.mergeable is False)


class _Status(Struct):
    context: str
    state: str
    description: str | None = None
    target_url: str | None = None


class _Output(Struct):
    title: str | None = None
    summary: str | None = None
    text: str | None = None
    annotations_count: int = 0


class _Run(Struct):
    id: int
    name: str
    output: _Output
    conclusion: str | None = None
    html_url: str | None = None


class _Checks(Struct):
    """A page of either kind of check."""

    statuses: list[_Status] = []
    check_runs: list[_Run] = []


class _Annotation(Struct):
    path: str
    start_line: int
    message: str | None = None


class _Review(Struct):
    id: int
    state: str
    user: User | None = None
    body: str | None = None


class _Comment(Struct):
    body: str
    path: str
    pull_request_review_id: int | None = None
    line: int | None = None


class GitHub:
    def __init__(self, client: Client, repository: str) -> None:
        self._client, self._name, self._path = client, repository, f"repos/{repository}"

    async def verify(self) -> None:
        if not (await self._client.get(self._path, _Repository)).permissions.push:
            raise replies.read_only(self._client.name, self._name)

    async def open(self, pushed: PullRequest, pitch: Pitch) -> Pull:
        ends = {"head": f"{self._name.partition('/')[0]}:{pushed.branch}", "base": pitch.base}
        known = await self._client.pages(f"{self._path}/pulls", _Pull, {**_EVERY, **ends, "state": "all"})
        if earlier := opened_earlier((pull.read() for pull in known), pushed):
            return earlier
        asked = {"head": pushed.branch, "base": pitch.base, "title": pitch.title, "body": pitch.body}
        return (await self._client.send("POST", f"{self._path}/pulls", asked)).read(_Pull).read()

    async def look(self, pushed: PullRequest, base: str) -> Pull:
        return (await self._client.get(f"{self._path}/pulls/{pushed.number}", _Pull)).read()

    async def failed_checks(self, pull: Pull) -> list[FailedCheck]:
        """Apps and Actions report check runs, and other services statuses. Both lists have only the latest."""
        failed = []
        for kind in ("status", "check-runs"):
            for number in count(1):
                path = f"{self._path}/commits/{pull.head}/{kind}"
                page = await self._client.get(path, _Checks, {**_EVERY, "page": number})
                failed += [
                    FailedCheck(status.context, status.target_url, status.description or "")
                    for status in page.statuses
                    if status.state in ("failure", "error")
                ]
                failed += [
                    await self._explain(run) for run in page.check_runs if run.conclusion in ("failure", "timed_out")
                ]
                if len(page.statuses) + len(page.check_runs) < _PAGE:
                    break
        return failed

    async def requested_changes(self, pull: Pull) -> list[Review]:
        path = f"{self._path}/pulls/{pull.number}"
        reviews = await self._client.pages(f"{path}/reviews", _Review, _EVERY)
        verdicts = replies.last_words(one for one in reviews if one.state not in ("COMMENTED", "PENDING"))
        standing = []
        for login, review in verdicts.items():
            if review.state == "CHANGES_REQUESTED" and await self._writes(login):
                comments = await self._client.pages(f"{path}/comments", _Comment, _EVERY)
                inline = (Finding(c.body, c.path, c.line) for c in comments if c.pull_request_review_id == review.id)
                standing.append(Review(str(review.id), (Finding(review.body or ""), *inline)))
        return standing

    async def merge(self, pull: Pull, head: str) -> None:
        allowed = await self._client.get(self._path, _Repository)
        method = "merge" if allowed.allow_merge_commit else "squash" if allowed.allow_squash_merge else "rebase"
        path, asked = f"{self._path}/pulls/{pull.number}/merge", {"sha": head, "merge_method": method}
        replies.require_merged(await self._client.send("PUT", path, asked, allow=replies.NOT_MERGED))

    async def _writes(self, login: str) -> bool:
        """A review's author_association will not do: a MEMBER or COLLABORATOR may be allowed only to read."""
        found = await self._client.find(f"{self._path}/collaborators/{quote(login, safe='')}/permission", Permission)
        return found is not None and found.writes

    async def _explain(self, run: _Run) -> FailedCheck:
        lines = [run.output.title, run.output.summary, run.output.text]
        if run.output.annotations_count:
            notes = await self._client.get(f"{self._path}/check-runs/{run.id}/annotations", list[_Annotation], _EVERY)
            lines += [f"{note.path}:{note.start_line}: {note.message}" for note in notes]
        return FailedCheck(run.name, run.html_url, "\n".join(filter(None, lines)))
