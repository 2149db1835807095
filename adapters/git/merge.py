"""Building a merge commit, away from the user's checkout."""

from adapters.git.command import GitError
from adapters.git.worktree import Worktree
from domain.errors import WorkFailedError


class ConflictError(Exception):
    def __init__(self, paths: list[str]) -> None:
        self.paths = tuple(paths)


async def build_merge(worktree: Worktree, head: str, message: str) -> str:
    """Merge `head` with the repository's own hooks, drivers and signing. A failure leaves nothing behind."""
    try:
        options = ("--quiet", "--no-ff", "--no-autostash", "--no-stat", "--no-log", "--message", message)
        await worktree.git("merge", *options, head)
    except GitError as error:
        conflicts = [change.path for change in (await worktree.status()).changes if change.conflicted]
        await worktree.git("reset", "--quiet", "--hard")
        if conflicts:
            raise ConflictError(conflicts) from None
        if error.exit_code == 1 and "Not committing merge" in error.output:
            raise WorkFailedError("A git hook refused the merge commit.", error.output) from None
        raise
    return await worktree.head()
