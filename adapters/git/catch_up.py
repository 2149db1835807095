"""Bringing the base into a Task's branch, and finishing that once the agent has resolved its conflicts."""

import re
from collections.abc import Sequence
from pathlib import Path

from adapters.git.command import GitError
from adapters.git.status import Change, Status
from adapters.git.worktree import Worktree
from domain.tasks.events import CaughtUp, ConflictsFound

_MARKER = re.compile(rb"^(<{7}|>{7}) ", re.MULTILINE)
_BOTH_HAVE_TEXT = ("UU", "AA")


async def catch_up(worktree: Worktree, found: Status, tip: str, based_on: str, *, by_merge: bool) -> CaughtUp:
    """Conflicts are left standing, for `settle` to find."""
    repository, left = worktree.repository, worktree.old_base
    if left.exists() and not await repository.contains(found.head, based_on):
        based_on = left.read_text()  # The rebase away from it was aborted.
    rewritten = not await repository.contains(tip, based_on) and await repository.contains(found.head, based_on)
    if rewritten:
        left.write_text(based_on)
    if not rewritten and await repository.contains(found.head, tip):
        return CaughtUp("current", tip)
    if not rewritten and not found.changes and (by_merge or await _has_merges(worktree, tip)):
        # A rebase drops merge commits, and the conflicts that they resolved would come back.
        await _stopping_at_conflicts(worktree, "merge", "--no-ff", "--no-commit", "--no-autostash", tip)
        return CaughtUp("merge", tip)
    if found.changes:
        await worktree.git("reset", "--quiet", await worktree.pack(found.head), "--")
    # Naming the old base keeps commits that were amended or reset away from coming back.
    plain = ("--merge", "--no-autostash", "--no-autosquash", "--no-fork-point")
    await _rebase(worktree, *plain, "--onto", tip, based_on if rewritten else tip)
    return CaughtUp("rebase", tip, carried=bool(found.changes))


def cut_short(worktree: Worktree) -> bool:
    """Whether git stopped in the middle of a commit of the rebase, which going on would skip."""
    return _rebase_flag(worktree).exists() and worktree.rebasing


async def settle(worktree: Worktree, known: Sequence[str]) -> ConflictsFound | None:
    """Finish a rebase or merge as far as its conflicts are resolved. `known` conflicted earlier.

    A rebase that was `cut_short` is aborted, with all that was done in it.
    """
    if cut_short(worktree):
        await worktree.git("rebase", "--abort")
    _rebase_flag(worktree).unlink(missing_ok=True)
    if marked := [path for path in known if has_markers(worktree.path / path)]:
        return ConflictsFound(tuple(marked), fresh=False)
    while worktree.rebasing or worktree.merging:
        conflicted = [change for change in (await worktree.status()).changes if change.conflicted]
        if left := [change.path for change in conflicted if not _resolved(worktree, change)]:
            return ConflictsFound(tuple(left), fresh=not set(left) <= set(known))
        await worktree.git("add", "--update")
        if worktree.rebasing:
            await _rebase(worktree, "--continue")
        else:
            await worktree.commit("--no-edit", "--cleanup=strip")
        known = ()
    return None


async def _rebase(worktree: Worktree, *options: str) -> None:
    _rebase_flag(worktree).touch()
    await _stopping_at_conflicts(worktree, "-c", "rebase.updateRefs=false", "rebase", *options)
    _rebase_flag(worktree).unlink()


async def _stopping_at_conflicts(worktree: Worktree, *arguments: str) -> None:
    try:
        await worktree.git(*arguments)
    except GitError:
        if not any(change.conflicted for change in (await worktree.status()).changes):
            raise


async def _has_merges(worktree: Worktree, tip: str) -> bool:
    return bool(await worktree.git("rev-list", "--merges", "--max-count=1", f"{tip}..HEAD"))


def _rebase_flag(worktree: Worktree) -> Path:
    return worktree.git_dir / "harmonic-rebasing"


def _resolved(worktree: Worktree, change: Change) -> bool:
    """A text file whose markers are gone needs no `git add`. Any other conflict takes a choice, and does."""
    path = worktree.path / change.path
    text = change.code in _BOTH_HAVE_TEXT and path.is_file() and b"\0" not in path.read_bytes()
    return text and not path.is_symlink() and _was_edited(worktree, path) and not has_markers(path)


def _was_edited(worktree: Worktree, path: Path) -> bool:
    # A file that git could not merge at all (`-merge` in .gitattributes) never had markers.
    stopped = worktree.git_dir / "MERGE_MSG"
    return stopped.exists() and path.stat().st_mtime_ns > stopped.stat().st_mtime_ns


def has_markers(path: Path) -> bool:
    return path.is_file() and _MARKER.search(path.read_bytes()) is not None
