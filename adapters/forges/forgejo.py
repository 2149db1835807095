"""Pull requests on Forgejo and Gitea. A server caps its pages as it likes, so a short page is not the last."""

from itertools import count
from urllib.parse import quote

from msgspec import Struct

from adapters.forges import replies
from adapters.forges.replies import Permission, Permissions, User
from adapters.hosted.client import Client
from domain.forges.port import FailedCheck, Pitch, Pull, Review, opened_earlier
from domain.tasks.state import Finding, PullRequest

_MANY = {"limit": 50}


class _Repository(Struct):
    permissions: Permissions
    default_merge_style: str = "merge"


class _End(Struct):
    """`label` is the branch's name, even once that is deleted."""

    label: str
    sha: str
    repo_id: int


class _Pull(Struct):
    number: int
    html_url: str
    state: str
    head: _End
    base: _End
    merged: bool
    mergeable: bool
    merge_commit_sha: str | None = None

    def read(self) -> Pull:
        known = (self.number, self.html_url, self.head.label, self.head.sha)
        if self.merged:
            return Pull(*known, "merged", self.merge_commit_sha)
        return Pull(*known, "open" if self.state == "open" else "closed", may_conflict=not self.mergeable)


class _Status(Struct):
    context: str
    status: str
    description: str = ""
    target_url: str = ""


class _Statuses(Struct):
    statuses: list[_Status] | None = None


class _Review(Struct):
    id: int
    state: str
    body: str
    official: bool
    dismissed: bool
    user: User | None = None


class _Comment(Struct):
    body: str
    path: str
    position: int


class Forgejo:
    def __init__(self, client: Client, repository: str) -> None:
        self._client, self._name, self._path = client, repository, f"repos/{repository}"

    async def verify(self) -> None:
        if not (await self._client.get(self._path, _Repository)).permissions.push:
            raise replies.read_only(self._client.name, self._name)

    async def open(self, pushed: PullRequest, pitch: Pitch) -> Pull:
        """The list cannot be asked for one branch. Of those that have ended, the latest page is searched."""
        path = f"{self._path}/pulls"
        known = await self._client.pages(path, _Pull, {**_MANY, "state": "open"})
        known += await self._client.get(path, list[_Pull], {**_MANY, "state": "closed", "sort": "recentupdate"})
        ours = (one.read() for one in known if (one.head.repo_id, one.base.label) == (one.base.repo_id, pitch.base))
        if earlier := opened_earlier(ours, pushed):
            return earlier
        asked = {"head": pushed.branch, "base": pitch.base, "title": pitch.title, "body": pitch.body}
        return (await self._client.send("POST", path, asked)).read(_Pull).read()

    async def look(self, pushed: PullRequest, base: str) -> Pull:
        return (await self._client.get(f"{self._path}/pulls/{pushed.number}", _Pull)).read()

    async def failed_checks(self, pull: Pull) -> list[FailedCheck]:
        path = f"{self._path}/commits/{pull.head}/status"
        latest: dict[str, _Status] = {}
        for number in count(1):
            page = await self._client.get(path, _Statuses, {**_MANY, "page": number})
            if not (new := {one.context: one for one in page.statuses or () if one.context not in latest}):
                break
            latest |= new
        failed = (one for one in latest.values() if one.status in ("failure", "error"))
        return [FailedCheck(one.context, one.target_url or None, one.description) for one in failed]

    async def requested_changes(self, pull: Pull) -> list[Review]:
        path = f"{self._path}/pulls/{pull.number}/reviews"
        reviews: dict[int, _Review] = {}
        for number in count(1):  # This list has no Link.
            page = await self._client.get(path, list[_Review], {**_MANY, "page": number})
            if not (new := {review.id: review for review in page if review.id not in reviews}):
                break
            reviews |= new
        verdicts = replies.last_words(one for one in reviews.values() if one.state in ("APPROVED", "REQUEST_CHANGES"))
        standing = []
        for login, review in verdicts.items():
            if review.state == "REQUEST_CHANGES" and not review.dismissed and await self._writes(login, review):
                comments = await self._client.get(f"{path}/{review.id}/comments", list[_Comment])
                inline = (Finding(comment.body, comment.path, comment.position or None) for comment in comments)
                standing.append(Review(str(review.id), (Finding(review.body), *inline)))
        return standing

    async def merge(self, pull: Pull, head: str) -> None:
        style = (await self._client.get(self._path, _Repository)).default_merge_style
        path, asked = f"{self._path}/pulls/{pull.number}/merge", {"Do": style, "head_commit_id": head}
        replies.require_merged(await self._client.send("POST", path, asked, allow=replies.NOT_MERGED))

    async def _writes(self, login: str, review: _Review) -> bool:
        """Only a repository's administrator may ask. Others are told whether the review counts, which takes
        write access or a place on a protected branch's list of reviewers."""
        path = f"{self._path}/collaborators/{quote(login, safe='')}/permission"
        reply = await self._client.send("GET", path, allow=(403, 404))
        return reply.read(Permission).writes if reply.status == 200 else reply.status == 403 and review.official
