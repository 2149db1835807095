"""Questions about commits that a forge names, which may have been squashed, rebased or never fetched."""

from adapters.git.command import GitError
from adapters.git.repository import Repository


async def has(repository: Repository, tip: str, commit: str) -> bool:
    return bool(await repository.resolve(f"{commit}^{{commit}}")) and await repository.contains(tip, commit)


async def has_changes(repository: Repository, tip: str, head: str) -> bool:
    """Whether merging `head` into `tip` would change nothing."""
    if await has(repository, tip, head):
        return True
    return await _merged(repository, tip, head) == (await repository.tree_of(tip), ())


async def conflicts(repository: Repository, tip: str, head: str) -> tuple[str, ...]:
    return (await _merged(repository, tip, head))[1]


async def _merged(repository: Repository, tip: str, head: str) -> tuple[str | None, tuple[str, ...]]:
    try:
        tree = await repository.git("merge-tree", "--write-tree", "-z", "--name-only", "--no-messages", tip, head)
    except GitError as error:
        # It exits with 1 for conflicts. Otherwise it cannot tell: the histories are unrelated, or git is before 2.38.
        return None, tuple(filter(None, error.output.split("\0")[1:])) if error.exit_code == 1 else ()
    return tree.rstrip("\0"), ()
