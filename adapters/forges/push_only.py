"""A host with no pull requests. The work counts as merged once origin's base has it."""

from adapters.forges.history import has_changes
from adapters.forges.remote import Remote
from domain.errors import RefusedError
from domain.forges.port import FailedCheck, Pitch, Pull, Review
from domain.tasks.state import PullRequest


class PushOnly:
    def __init__(self, remote: Remote) -> None:
        self._remote, self._repository = remote, remote.repository

    async def verify(self) -> None:
        await self._remote.tip("HEAD")

    async def open(self, pushed: PullRequest, pitch: Pitch) -> Pull:
        return await self.look(pushed, pitch.base)

    async def look(self, pushed: PullRequest, base: str) -> Pull:
        tip, head = await self._remote.fetch(base), pushed.head
        if tip is None or not await has_changes(self._repository, tip, head):
            return Pull(None, None, pushed.branch, head, "open")
        for commit in (await self._repository.git("rev-list", "--first-parent", f"{head}..{tip}")).split():
            if not await has_changes(self._repository, commit, head):
                break
            tip = commit
        return Pull(None, None, pushed.branch, head, "merged", tip)

    async def failed_checks(self, pull: Pull) -> list[FailedCheck]:
        return []

    async def requested_changes(self, pull: Pull) -> list[Review]:
        return []

    async def merge(self, pull: Pull, head: str) -> None:
        raise RefusedError(f"This Code Repository takes pushes only. Merge {pull.branch} on origin yourself.")
