"""A worktree as the Workspace wants it. Tasks, Critics and the merge queue all get the same."""

from collections.abc import Mapping

from adapters.archive import Folder
from adapters.checks import run_command
from adapters.git import furnish
from adapters.git.worktree import Worktree
from domain.setup.checks import Command
from domain.setup.scope import Scope
from domain.setup.settings import CACHES, COPIED
from domain.tasks.state import CheckResult


async def stock(worktree: Worktree, scope: Scope, *, pristine: bool) -> None:
    """`pristine` also takes away whatever an earlier user of the worktree left in its submodules."""
    await furnish.check_out_submodules(worktree.git, worktree.repository.common_dir, pristine=pristine)
    if pristine:
        await furnish.ignore(worktree, scope[CACHES])
    await furnish.copy_ignored(worktree, scope[COPIED])


async def set_up(
    worktree: Worktree, command: Command, env: Mapping[str, str], folder: Folder, name: str
) -> CheckResult:
    before = await furnish.untracked(worktree)
    try:
        return await run_command(command, worktree.path, env, folder, name)
    finally:
        await furnish.ignore_what_is_new(worktree, before)
