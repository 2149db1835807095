"""A user's repository: its refs, its history and its checkouts."""

import asyncio
import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

import pygit2

from adapters.children import inherited_environment
from adapters.git.command import Git, GitError
from domain.errors import InvalidError, NeedsOperatorError, NotFoundError, unknown

_STAND_IN = {"NAME": "Harmonic", "EMAIL": "harmonic@localhost"}


@dataclass(frozen=True)
class Repository:
    git: Git
    common_dir: Path
    library: pygit2.Repository | None
    """None where git opens the repository and libgit2 does not: reftable, SHA-256, other extensions."""
    identity: dict[str, str]
    """Variables that name a committer, if the user has named none."""

    @classmethod
    async def open(cls, path: Path) -> "Repository":
        """The repository that `path` is in."""
        if not path.is_dir():
            raise NotFoundError(f"{path} is not a directory. Give the path of a git repository.")
        git = Git(path, inherited_environment(), timeout=60)
        try:
            found = await git("rev-parse", "--path-format=absolute", "--show-toplevel", "--git-common-dir")
        except GitError as error:
            raise InvalidError(f"{path} is not a git checkout ({error}) Run `git init` there first.") from None
        root, common_dir = (Path(line) for line in found.split("\n"))
        try:
            library = pygit2.Repository(str(root))
        except pygit2.GitError:
            library = None
        identity = {}
        try:
            await git("var", "GIT_COMMITTER_IDENT")
        except GitError:
            identity = {
                f"GIT_{who}_{key}": value for who in ("AUTHOR", "COMMITTER") for key, value in _STAND_IN.items()
            }
        return cls(git.at(root).given(**identity), common_dir, library, identity)

    @property
    def root(self) -> Path:
        return self.git.cwd

    def using(self, timeout: float, **env: str) -> "Repository":
        return replace(self, git=replace(self.git.given(**env), timeout=timeout))

    async def resolve(self, revision: str) -> str | None:
        if self.library is not None:
            try:
                return str(self.library.revparse_single(revision).id)
            except (KeyError, ValueError):
                return None
        return await self.git.answer("rev-parse", "--verify", "--quiet", "--end-of-options", revision)

    async def configured(self, key: str) -> str | None:
        if self.library is None:
            return await self.git.answer("config", key)
        return self.library.config[key] if key in self.library.config else None  # noqa: SIM401 - it is no dict

    async def tip(self, branch: str) -> str | None:
        ref = f"refs/heads/{branch}"
        return await self.resolve(ref) if pygit2.reference_is_valid_name(ref) else None

    async def require(self, branch: str) -> str:
        if tip := await self.tip(branch):
            return tip
        branches = (await self.git("for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads")).split("\n")
        raise unknown("branch", branch, branches, f"Create it in {self.root}, or name another base branch.")

    async def tree_of(self, commit: str) -> str:
        if tree := await self.resolve(f"{commit}^{{tree}}"):
            return tree
        return await self.git("rev-parse", f"{commit}^{{tree}}")  # A partial clone fetches it now.

    async def tree_with(self, commit: str, paths: Sequence[str]) -> str:
        """The tree of `commit` with these paths as they are in the checkout, whose own index is not touched."""
        if not paths:
            return await self.tree_of(commit)
        with TemporaryDirectory() as scratch:
            git = self.git.given(GIT_INDEX_FILE=f"{scratch}/index", GIT_LITERAL_PATHSPECS="1")
            await git("read-tree", commit)
            gone = [path for path in paths if not os.path.lexists(self.root / path)]
            await git("update-index", "--force-remove", "--", *gone)
            if present := [path for path in paths if path not in gone]:
                await git.answer("add", "--all", "--", *present)  # It exits with 1 for one that is ignored.
            return await git("write-tree")

    async def contains(self, commit: str, ancestor: str) -> bool:
        if commit == ancestor:
            return True
        if await self.resolve(ancestor) is None:
            return False
        if self.library is not None:
            return self.library.descendant_of(commit, ancestor)
        return await self.git.answer("merge-base", "--is-ancestor", ancestor, commit) is not None

    async def merge_of(self, head: str, tip: str) -> str | None:
        """The commit on the way to `tip` that merged exactly `head`."""
        merges = await self.git("rev-list", "--first-parent", "--merges", "--parents", f"{head}..{tip}", "--")
        return next((ids[0] for ids in map(str.split, merges.splitlines()) if ids[2:] == [head]), None)

    async def current_branch(self) -> str:
        """The branch that is checked out, which must have a commit."""
        ref = await self.git.answer("symbolic-ref", "--quiet", "HEAD")
        if ref is None:
            raise NeedsOperatorError(f"{self.root} has a detached HEAD. Check out a branch with `git switch`.")
        if await self.resolve(ref) is None:
            raise NeedsOperatorError(f"{self.root} has no commits on its branch yet. Make a first commit.")
        return ref.removeprefix("refs/heads/")

    async def checkout_of(self, branch: str) -> Path | None:
        for block in (await self.git("worktree", "list", "--porcelain")).split("\n\n"):
            lines = block.split("\n")
            if f"branch refs/heads/{branch}" in lines and (path := Path(lines[0].removeprefix("worktree "))).is_dir():
                return path
        return None

    async def delete_branch(self, branch: str, expected: str) -> None:
        """Refuses if the branch has moved on from `expected`."""
        await self.git("update-ref", "-d", f"refs/heads/{branch}", expected)

    async def diff(self, old: str, new: str) -> str:
        plain = ("--no-color", "--no-ext-diff", "--no-textconv", "--src-prefix=a/", "--dst-prefix=b/")
        return await self.git("-c", "core.quotePath=false", "diff", *plain, "--submodule=short", "-M", old, new, "--")


class Repositories:
    """Opened repositories, by the path of their Workspace."""

    def __init__(self) -> None:
        self._opened: dict[str, tuple[int, Repository]] = {}
        self._opening = asyncio.Lock()

    async def at(self, path: str) -> Repository:
        try:
            inode = Path(path, ".git").stat().st_ino
        except OSError:
            raise NeedsOperatorError(
                f"The repository at {path} is missing. Put it back, or use `harmonic workspace move`."
            ) from None
        async with self._opening:
            known = self._opened.get(path)
            # A stand-in identity is looked at again each time, as the user may have set their own since.
            if known is None or known[0] != inode or known[1].identity:
                known = self._opened[path] = inode, await Repository.open(Path(path))
        return known[1]
