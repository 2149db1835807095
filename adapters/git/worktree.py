"""One of Harmonic's own worktrees."""

import shutil
from pathlib import Path

from adapters.git.command import Git, GitError
from adapters.git.repository import Repository
from adapters.git.status import Status, status
from domain.errors import WorkFailedError

_CARRIED = "Harmonic: uncommitted work, carried"


class Worktree:
    def __init__(self, repository: Repository, path: Path) -> None:
        self.repository, self.path = repository, path

    @property
    def git(self) -> Git:
        return self.repository.git.at(self.path).given(**self.env)

    @property
    def excludes(self) -> Path:
        """Patterns that git ignores in this worktree alone, if it is given `env`."""
        return self.git_dir / "harmonic-excludes"

    @property
    def old_base(self) -> Path:
        """Names the commit that the branch stood on before the base's history was rewritten."""
        return self.git_dir / "harmonic-old-base"

    @property
    def env(self) -> dict[str, str]:
        if not (self.intact and self.excludes.exists()):
            return {}
        number = int(self.repository.git.env.get("GIT_CONFIG_COUNT") or 0)
        setting = {f"GIT_CONFIG_KEY_{number}": "core.excludesFile", f"GIT_CONFIG_VALUE_{number}": str(self.excludes)}
        theirs = {name: value for name, value in self.repository.git.env.items() if name.startswith("GIT_CONFIG_")}
        return theirs | setting | {"GIT_CONFIG_COUNT": str(number + 1)}

    @property
    def git_dir(self) -> Path:
        return self.path / (self.path / ".git").read_text().removeprefix("gitdir: ").removesuffix("\n")

    @property
    def intact(self) -> bool:
        return (self.path / ".git").is_file() and self.git_dir.is_dir()

    @property
    def rebasing(self) -> bool:
        return (self.git_dir / "rebase-merge").exists() or (self.git_dir / "rebase-apply").exists()

    @property
    def merging(self) -> bool:
        return (self.git_dir / "MERGE_HEAD").exists()

    async def status(self) -> Status:
        return await status(self.git)

    async def head(self) -> str:
        return await self.git("rev-parse", "HEAD")

    def unlock(self) -> None:
        """Remove locks that a killed process left. Only for this worktree, and only once nothing runs in it."""
        for lock in self.git_dir.glob("*.lock"):
            lock.unlink()

    async def snapshot(self) -> str:
        """The tree of everything here that is not ignored. The real index stays as it is."""
        if (self.git_dir / "info/sparse-checkout").exists() and await self._strays_from_sparse():
            await self.git("sparse-checkout", "disable")
        scratch = self.git_dir / "harmonic-index"
        shutil.copy2(self.git_dir / "index", scratch)
        git = self.git.given(GIT_INDEX_FILE=str(scratch))
        try:
            await git("add", "--all")
            return await git("write-tree")
        finally:
            scratch.unlink()

    async def _strays_from_sparse(self) -> bool:
        """Whether there are changes outside the sparse checkout, which git would pass over and later delete."""
        add = ("add", "--all", "--dry-run")
        return await self.git.answer(*add) != await self.git(*add, "--sparse")

    async def restore(self, head: str, tree: str) -> None:
        """Go back to a snapshot, dropping whatever was made since. What was uncommitted is so again."""
        await self._stage(tree)
        await self.git("reset", "--quiet", head, "--")
        if (self.path / ".gitmodules").exists():
            await self.git("submodule", "--quiet", "foreach", "--recursive", "git reset --quiet --hard")

    async def commit_snapshot(self, tree: str, message: str) -> str:
        await self._stage(tree)
        await self.commit("--message", message)
        return await self.head()

    async def commit(self, *options: str) -> None:
        try:
            await self.git("commit", "--quiet", *options)
        except GitError as error:
            if error.exit_code != 1:
                raise
            raise WorkFailedError("A git hook refused the commit.", error.output) from None

    async def revert(self, merge: str, message: str) -> bool:
        """Whether git could do it without a conflict. If not, nothing is changed."""
        if await self.git.answer("revert", "--no-commit", "--mainline", "1", merge) is None:
            await self.git("reset", "--quiet", "--hard")
            return False
        await self.commit("--allow-empty", "--message", message)
        return True

    async def _stage(self, tree: str) -> None:
        await self.git("read-tree", "--reset", "-u", tree)
        await self.git("clean", "-ffdq")

    async def pack(self, head: str) -> str:
        """A commit on top of `head` that holds the uncommitted work. It is never merged as it is.

        `git stash` will not do: all worktrees share one stash, and it is the user's.
        """
        return await self.git("commit-tree", await self.snapshot(), "-p", head, "-m", _CARRIED, "--no-gpg-sign")

    async def unpack(self) -> None:
        """If the last commit is packed work, make that work uncommitted again."""
        if await self.git("log", "-1", "--format=%s", "--no-show-signature") == _CARRIED:
            await self.git("reset", "--quiet", "HEAD~", "--")
