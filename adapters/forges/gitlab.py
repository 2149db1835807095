"""Merge requests on GitLab."""

import re
from urllib.parse import quote

from msgspec import Struct

from adapters.forges import replies
from adapters.hosted.client import Client
from domain.forges.port import FailedCheck, Pitch, Pull, Review, Sha, opened_earlier
from domain.tasks.state import Finding, PullRequest

_EVERY = {"per_page": 100}
_DEVELOPER = 30
_LOGS, _LOG_BYTES = 5, 8000
_COLOURS = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")


class _User(Struct):
    id: int
    is_admin: bool = False


class _Member(Struct):
    access_level: int


class _Pipeline(Struct):
    id: int
    sha: Sha
    status: str
    web_url: str | None = None


class _Request(Struct):
    iid: int
    web_url: str
    state: str
    source_branch: str
    sha: Sha | None
    source_project_id: int | None
    target_project_id: int
    merge_commit_sha: str | None = None
    squash_commit_sha: str | None = None
    has_conflicts: bool = False
    head_pipeline: _Pipeline | None = None

    def read(self) -> Pull:
        known = (self.iid, self.web_url, self.source_branch, self.sha or "")  # It has none until it is prepared.
        if self.state == "merged":  # A fast-forward makes no commit of its own.
            return Pull(*known, "merged", self.merge_commit_sha or self.squash_commit_sha or self.sha)
        return Pull(*known, "closed" if self.state == "closed" else "open", may_conflict=self.has_conflicts)


class _Commit(Struct):
    parent_ids: list[str]


class _Job(Struct):
    id: int
    name: str
    allow_failure: bool = False
    web_url: str | None = None


class _Reviewer(Struct):
    user: _User
    state: str


class _Position(Struct):
    new_path: str | None = None
    new_line: int | None = None


class _Note(Struct):
    id: int
    body: str
    author: _User
    system: bool
    resolved: bool | None = None
    position: _Position | None = None


class GitLab:
    def __init__(self, client: Client, project: str) -> None:
        self._client, self._name, self._path = client, project, f"projects/{quote(project, safe='')}"

    async def verify(self) -> None:
        await self._client.send("GET", self._path)
        account = await self._client.get("user", _User)
        if not (account.is_admin or await self._writes(account)):
            raise replies.read_only(self._client.name, self._name)

    async def open(self, pushed: PullRequest, pitch: Pitch) -> Pull:
        path, ends = f"{self._path}/merge_requests", {"source_branch": pushed.branch, "target_branch": pitch.base}
        known = await self._client.pages(path, _Request, {**_EVERY, **ends, "state": "all"})
        ours = (one.read() for one in known if one.source_project_id == one.target_project_id)
        if earlier := opened_earlier(ours, pushed):
            return earlier
        reply = await self._client.send("POST", path, ends | {"title": pitch.title, "description": pitch.body})
        return reply.read(_Request).read()

    async def look(self, pushed: PullRequest, base: str) -> Pull:
        return (await self._request(pushed.number)).read()

    async def failed_checks(self, pull: Pull) -> list[FailedCheck]:
        pipeline = (await self._request(pull.number)).head_pipeline
        if pipeline is None or pipeline.status != "failed" or not await self._ran_on(pipeline, pull.head):
            return []
        path = f"{self._path}/pipelines/{pipeline.id}/jobs"
        jobs = await self._client.pages(path, _Job, {**_EVERY, "scope": "failed"})
        failed = [
            FailedCheck(job.name, job.web_url, await self._log(job) if index < _LOGS else "")
            for index, job in enumerate(job for job in jobs if not job.allow_failure)
        ]
        return failed or [FailedCheck("the pipeline", pipeline.web_url, "")]  # An outside service reports no jobs.

    async def requested_changes(self, pull: Pull) -> list[Review]:
        """A review has no record of its own: it is a reviewer's state, their notes, and a note of the system's."""
        path, standing = f"{self._path}/merge_requests/{pull.number}", []
        for reviewer in await self._client.pages(f"{path}/reviewers", _Reviewer, _EVERY):
            if reviewer.state == "requested_changes" and await self._writes(reviewer.user):
                notes = await self._client.pages(f"{path}/notes", _Note, {**_EVERY, "sort": "asc"})
                own = [note for note in notes if note.author.id == reviewer.user.id]
                *_, before, latest = 0, 0, *(n.id for n in own if n.system and n.body.startswith("requested changes"))
                remarks = (_remark(note) for note in own if note.id > before and not (note.system or note.resolved))
                standing.append(Review(f"{reviewer.user.id}-{latest}", tuple(remarks)))
        return standing

    async def merge(self, pull: Pull, head: str) -> None:
        path = f"{self._path}/merge_requests/{pull.number}/merge"
        replies.require_merged(await self._client.send("PUT", path, {"sha": head}, allow=replies.NOT_MERGED))

    async def _request(self, number: int | None) -> _Request:
        return await self._client.get(f"{self._path}/merge_requests/{number}", _Request)

    async def _writes(self, user: _User) -> bool:
        member = await self._client.find(f"{self._path}/members/all/{user.id}", _Member)
        return member is not None and member.access_level >= _DEVELOPER

    async def _ran_on(self, pipeline: _Pipeline, head: str) -> bool:
        """After a push, the old pipeline stays for a while. One for merged results runs on a child of the head."""
        if pipeline.sha == head:
            return True
        commit = await self._client.find(f"{self._path}/repository/commits/{pipeline.sha}", _Commit)
        return commit is not None and head in commit.parent_ids[1:]

    async def _log(self, job: _Job) -> str:
        reply = await self._client.send("GET", f"{self._path}/jobs/{job.id}/trace", allow=(302, 403, 404))
        return _COLOURS.sub("", reply.content[-_LOG_BYTES:].decode(errors="replace")) if reply.status == 200 else ""


def _remark(note: _Note) -> Finding:
    place = note.position or _Position()
    return Finding(note.body, place.new_path, place.new_line)
