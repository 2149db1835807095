"""The remote named origin, reached with the user's own git credentials."""

import re
from dataclasses import dataclass

from adapters.git.command import GitError
from adapters.git.repository import Repository
from domain.errors import UnavailableError

_USER = re.compile(r"(?<=://)[^/\s]*@")


@dataclass(frozen=True)
class Remote:
    repository: Repository

    async def tip(self, branch: str) -> str | None:
        ref = f"refs/heads/{branch}"
        listed = (line.partition("\t") for line in (await self._git("ls-remote", "origin", ref)).split("\n"))
        return next((commit for commit, _, name in listed if name == ref), None)

    async def fetch(self, branch: str) -> str | None:
        """Its tip, which is then here as origin/BRANCH. None if origin has no such branch."""
        tip, tracking = await self.tip(branch), f"refs/remotes/origin/{branch}"
        if tip is None or tip == await self.repository.resolve(tracking):
            return tip
        alone = ("--no-tags", "--no-prune", "--no-recurse-submodules", "--no-write-fetch-head")
        try:
            await self._git("fetch", "--quiet", *alone, "origin", f"+refs/heads/{branch}:{tracking}")
        except UnavailableError:
            if tip != await self.repository.resolve(tracking):  # Of two fetches at once, the second fails.
                raise
        return await self.repository.resolve(tracking)

    async def push(self, commit: str, branch: str) -> None:
        """Only forwards."""
        await self._push(commit, branch)

    async def replace(self, commit: str, branch: str, expected: str | None) -> None:
        """Only if the branch is exactly at `expected` or, with None, is not there."""
        await self._push(commit, branch, f"--force-with-lease=refs/heads/{branch}:{expected or ''}")

    async def _push(self, commit: str, branch: str, *options: str) -> None:
        await self._git("push", "--quiet", "--no-follow-tags", *options, "origin", f"{commit}:refs/heads/{branch}")

    async def _git(self, *arguments: str) -> str:
        try:
            return await self.repository.git(*arguments)
        except GitError as error:
            # git names the user when it cannot ask for a password, and people put tokens there.
            raise UnavailableError(str(GitError(arguments[0], error.exit_code, _USER.sub("", error.output)))) from None
