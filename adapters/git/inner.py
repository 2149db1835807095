"""Work in repositories inside a worktree. A commit holds only a pointer to it, and it goes when the worktree does."""

from dataclasses import dataclass

from adapters.git import furnish
from adapters.git.status import Status, status
from adapters.git.worktree import Worktree

_GITLINK = "160000"


@dataclass(frozen=True)
class Stranded:
    """Repositories that are no submodule, and submodules with edits or commits that are nowhere else."""

    repositories: list[str]
    submodules: list[str]

    def __bool__(self) -> bool:
        return bool(self.repositories or self.submodules)


async def stranded(worktree: Worktree, found: Status, based_on: str) -> Stranded:
    fields = (await worktree.git("diff-index", "--cached", "-z", "--no-renames", based_on, "--")).split("\0")
    inner = {path for meta, path in zip(fields[::2], fields[1::2], strict=False) if meta.split(" ")[1] == _GITLINK}
    if any(path.endswith("/") for path in found.paths):  # Of folders, git lists only those that are repositories.
        inner |= {path.removesuffix("/") for path in await furnish.untracked(worktree) if path.endswith("/")}
    declared = await furnish.submodules(worktree.git)
    present = sorted(path for path in inner | declared.keys() if (worktree.path / path / ".git").exists())
    return Stranded(
        [path for path in present if path not in declared],
        [path for path in present if path in declared and await _has_work(worktree, path, declared[path], based_on)],
    )


async def _has_work(worktree: Worktree, path: str, name: str, based_on: str) -> bool:
    inside, repository = worktree.git.at(worktree.path / path), worktree.repository
    found = await status(inside, "--untracked-files=no", "--ignore-submodules=untracked")
    if found.changes:
        return True
    if found.head == await worktree.git.answer("rev-parse", "--verify", "--quiet", f"{based_on}:{path}"):
        return False
    users = repository.common_dir / "modules" / name
    if users.is_dir() and await repository.git.answer("--git-dir", str(users), "cat-file", "-e", found.head) == "":
        return False
    return not await inside("for-each-ref", "--count=1", "--contains", found.head, "refs/remotes")
