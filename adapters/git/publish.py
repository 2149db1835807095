"""Moving the base to a finished merge commit, without disturbing whoever has it checked out."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from adapters.git.command import Git
from adapters.git.repository import Repository
from adapters.git.status import Change, status, unobtrusive
from domain.errors import NeedsOperatorError, UnavailableError
from domain.tasks.state import Hold
from domain.text import listing

_PATHS_A_CALL = 500
_UNFINISHED = {"MERGE_HEAD": "merge", "CHERRY_PICK_HEAD": "cherry-pick", "REVERT_HEAD": "revert"}
_DETACHING = {"rebase-merge/head-name": "rebase", "rebase-apply/head-name": "rebase", "BISECT_START": "bisect"}


@dataclass(frozen=True)
class Target:
    """A branch to publish to, and the checkout that has it, if one does."""

    repository: Repository
    branch: str
    checkout: Path | None

    @classmethod
    async def find(cls, repository: Repository, branch: str) -> "Target":
        return cls(repository, branch, await repository.checkout_of(branch))

    def busy(self) -> Hold | None:
        """Whether the user is in the middle of something with the branch."""
        common = self.repository.common_dir
        for git_dir in (common, *common.glob("worktrees/*")):
            for name, operation in _DETACHING.items():
                file = git_dir / name
                if file.exists() and file.read_text().strip().removeprefix("refs/heads/") == self.branch:
                    return Hold(f"A {operation} of {self.branch} is under way. The merge lands once it is over.")
        if self.checkout is None:
            return None
        link = self.checkout / ".git"
        git_dir = link if link.is_dir() else self.checkout / link.read_text().removeprefix("gitdir:").strip()
        for name, operation in _UNFINISHED.items():
            if (git_dir / name).exists():
                return Hold(f"A {operation} is under way in {self.checkout}. The merge lands once it is over.")
        if (lock := git_dir / "index.lock").exists():
            return Hold(f"Another git process holds {lock}. The merge lands once that file is gone.")
        return None

    async def in_the_way(self, old: str, new: str) -> Hold | None:
        """The user's edited, deleted, untracked and ignored paths that going from `old` to `new` would touch."""
        if self.checkout is None:
            return None
        fields = (await self.repository.git("diff-tree", "-r", "-z", "--no-renames", old, new)).split("\0")
        incoming = {path: meta.split(" ")[3] for meta, path in zip(fields[::2], fields[1::2], strict=False)}
        folders = {str(parent) for path in incoming for parent in PurePosixPath(path).parents}
        files_for_folders = [f for f in folders if (self.checkout / f).is_file() or (self.checkout / f).is_symlink()]
        changes = await self._changes([*incoming, *files_for_folders])
        # What is staged exactly as it is about to be is a publish that was cut short.
        return self._hold([c for c in changes if not (c.code.endswith(".") and c.staged == incoming.get(c.path))])

    async def still_in_the_way(self, paths: Sequence[str]) -> bool:
        return self.checkout is not None and bool(await self._changes(paths))

    async def publish(self, old: str, new: str) -> None:
        """Raises UnavailableError if the branch or the checkout changed since they were looked at."""
        # Being stopped half way would leave the user's files half updated.
        await asyncio.shield(self._publish(old, new))

    async def _publish(self, old: str, new: str) -> None:
        if await self.repository.tip(self.branch) != old:
            raise UnavailableError(f"{self.branch} moved while the merge was built.")
        if await self.repository.checkout_of(self.branch) != self.checkout:
            raise UnavailableError(f"A checkout switched to or from {self.branch} while the merge was built.")
        problem = f"{self.checkout} left {self.branch} while the merge was published."
        try:
            if self.checkout is None:
                await self.repository.git("update-ref", "-m", "harmonic: merge", f"refs/heads/{self.branch}", new, old)
            else:
                careful = ("--ff-only", "--no-overwrite-ignore", "--no-autostash", "--no-squash", "--no-stat")
                await self._git("merge", "--quiet", *careful, "--no-verify-signatures", new)
        except NeedsOperatorError as error:
            problem = str(error)  # If that was a post-merge hook, the branch has moved all the same.
        if not await self.repository.contains(await self.repository.require(self.branch), new):
            raise UnavailableError(problem)

    @property
    def _git(self) -> Git:
        return self.repository.git.at(self.checkout or self.repository.root)

    async def _changes(self, paths: Sequence[str]) -> list[Change]:
        git = unobtrusive(self._git).given(GIT_LITERAL_PATHSPECS="1")
        changes = []
        for start in range(0, len(paths), _PATHS_A_CALL):
            some = paths[start : start + _PATHS_A_CALL]
            changes += (await status(git, "--ignored", "--untracked-files=all", "--", *some)).changes
        return changes

    def _hold(self, changes: list[Change]) -> Hold | None:
        if not (paths := sorted({change.path for change in changes})):
            return None
        return Hold(
            f"The merge would overwrite your {listing(paths)} in {self.checkout}. "
            "Commit, stash or move that, and the merge lands by itself.",
            tuple(paths[:_PATHS_A_CALL]),
        )
