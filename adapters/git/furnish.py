"""Making a worktree ready for work: submodules, and the ignored files that a build needs."""

import asyncio
import os
import re
import shutil
from collections.abc import Collection, Sequence
from pathlib import Path

from adapters.git.catch_up import has_markers
from adapters.git.command import Git, GitError
from adapters.git.worktree import Worktree

_MANY = 500


async def submodules(git: Git) -> dict[str, str]:
    """Their names by their paths. None are known while `.gitmodules` is in conflict."""
    if not (file := git.cwd / ".gitmodules").is_file() or has_markers(file):
        return {}
    declared = await git.answer("config", "--null", "--file", ".gitmodules", "--get-regexp", r"^submodule\..*\.path$")
    records = (record.partition("\n") for record in (declared or "").split("\0") if record)
    return {path: key.removeprefix("submodule.").removesuffix(".path") for key, _, path in records}


async def check_out_submodules(git: Git, stores: Path, *, pristine: bool) -> None:
    """Each at its pinned commit. `stores` is the git directory that holds the user's own clones of them.

    Cloning from those needs no network and no credentials, and has commits that the user has not pushed.
    """
    for path, name in (await submodules(git)).items():
        if not (await git("ls-files", "--stage", "--", f":(literal){path}")).startswith("160000"):
            continue
        local = stores / "modules" / name
        update = ("submodule", "update", "--quiet", "--checkout", *(["--force"] if pristine else []))
        if ".." in Path(name).parts or not local.is_dir():
            await git(*update, "--init", "--", path)
        else:
            await _from_local_clone(git, name, path, local, update)
        inside = git.at(git.cwd / path)
        if pristine:
            await inside("clean", "-ffdxq")
        await check_out_submodules(inside, local, pristine=pristine)


async def _from_local_clone(git: Git, name: str, path: str, local: Path, update: tuple[str, ...]) -> None:
    # Settings on the command line, since `--init` would write to the configuration that the user shares with us.
    here = ("-c", f"submodule.{name}.url={local}", "-c", f"submodule.{name}.active=true")
    try:
        await git(*here, "-c", "protocol.file.allow=always", *update, "--", path)
    except GitError:  # The user has not fetched the pinned commit.
        origin = await git("--git-dir", str(local), "config", "remote.origin.url")
        await git.at(git.cwd / path)("fetch", "--quiet", "--", origin)
        await git(*here, *update, "--no-fetch", "--", path)


async def copy_ignored(worktree: Worktree, patterns: Sequence[str]) -> None:
    """Only what the user's checkout ignores is copied, and it stays ignored here, so no secret gets committed."""
    if not patterns:
        return
    source = worktree.repository
    names = await _listed(source.git, "--ignored", "--", *(f":(glob){pattern}" for pattern in patterns))

    def copy() -> None:
        for name in names:
            target = worktree.path / name
            if not os.path.lexists(target) and target.resolve().is_relative_to(worktree.path):
                target.parent.mkdir(parents=True, exist_ok=True)
                if (source.root / name).is_file():
                    shutil.copy2(source.root / name, target)

    await asyncio.to_thread(copy)
    await ignore(worktree, [_literal(name) for name in set(names) & await untracked(worktree)])


async def copy_hooks(worktree: Worktree) -> None:
    """Tools such as husky keep hooks in an ignored folder of the checkout. Without it here, git would skip them."""
    folder = await worktree.repository.configured("core.hooksPath")
    if folder and not folder.startswith(("/", "~", "..", ".git/")):
        await copy_ignored(worktree, [f"{folder.rstrip('/')}/**"])


async def untracked(worktree: Worktree) -> set[str]:
    return set(await _listed(worktree.git))


async def ignore_what_is_new(worktree: Worktree, before: Collection[str]) -> None:
    """What a setup command made is not the agent's work."""
    new = await untracked(worktree) - set(before)
    if len(new) > _MANY:  # A list of that length would slow every status, so name whole folders.
        folders = await _listed(worktree.git, "--directory")
        whole = tuple(f for f in folders if f.endswith("/") and not any(old.startswith(f) for old in before))
        new = {name for name in new if not name.startswith(whole)} | set(whole)
    await ignore(worktree, [_literal(name) for name in new])


async def ignore(worktree: Worktree, patterns: Sequence[str]) -> None:
    """In this worktree alone. `info/exclude` is shared with the user, so ours stands in for their global file."""
    if not patterns:
        return
    if not worktree.excludes.exists():
        default = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", "git/ignore")
        theirs = Path(await worktree.git.answer("config", "--path", "core.excludesFile") or default)
        worktree.excludes.write_bytes(theirs.read_bytes() if theirs.is_file() else b"")
    with worktree.excludes.open("a") as file:
        file.writelines(f"\n/{pattern}" for pattern in patterns)


async def _listed(git: Git, *options: str) -> list[str]:
    return list(filter(None, (await git("ls-files", "-z", "--others", "--exclude-standard", *options)).split("\0")))


def _literal(name: str) -> str:
    return re.sub(r"[\\*?\[ ]", r"\\\g<0>", name).replace("\n", "?")
