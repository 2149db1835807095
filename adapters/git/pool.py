"""Worktrees are recycled, because checking out is the cost in a large repository.

A worktree is leased once `<name>.lease` names its owner. That file is written after the checkout is whole,
so a half-made worktree is never mistaken for an agent's work.
"""

import asyncio
import shutil
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from itertools import count
from pathlib import Path

from adapters.git import furnish
from adapters.git.command import GitError
from adapters.git.repository import Repository
from adapters.git.worktree import Worktree
from domain.errors import NeedsOperatorError


class Pool:
    """One Workspace's worktrees."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._leases = {lease.read_text(): lease.with_suffix("") for lease in root.glob("*.lease")}
        self._busy: set[Path] = set()
        # git reads every worktree's files while it adds one, and fails on those that are half written.
        self._registering = asyncio.Lock()

    def held(self, repository: Repository, owner: str) -> Worktree | None:
        path = self._leases.get(owner)
        if path and not path.exists():
            self._forget(owner)
            return None
        return Worktree(repository, path) if path else None

    async def lease(
        self, repository: Repository, owner: str, branch: str, start: str | None, caches: Sequence[str]
    ) -> Worktree:
        """A worktree with `branch` checked out. With `start`, the branch is made there."""
        switch: tuple[str, ...] = ("--no-track", "--force-create", branch, start or "")
        if not start:
            if checkout := await repository.checkout_of(branch):
                raise NeedsOperatorError(f"{branch} is checked out in {checkout}. Switch to another branch there.")
            switch = ("--no-guess", "--ignore-other-worktrees", branch)  # git remembers one that was deleted.
        async with self._take(repository, "harmonic", switch, caches) as worktree:
            worktree.path.with_suffix(".lease").write_text(owner)
            self._leases[owner] = worktree.path
            return worktree

    @asynccontextmanager
    async def borrow(
        self, repository: Repository, commit: str, caches: Sequence[str], purpose: str = "merge"
    ) -> AsyncIterator[Worktree]:
        """A worktree to build a merge or read a candidate in. Nothing in it but `caches` outlasts the block."""
        async with self._take(repository, f"harmonic-{purpose}", ("--detach", commit), caches) as worktree:
            yield worktree

    async def release(self, worktree: Worktree, owner: str, head: str, keep_idle: int) -> None:
        """Give back a worktree whose work is all in `head`."""
        idle = {path for path in self._root.glob("harmonic-[0-9]*") if path.is_dir()} - self._taken()
        if len(idle) >= keep_idle:
            await self.discard(worktree, owner)
            return
        await worktree.git("update-ref", "--no-deref", "HEAD", head)
        self._forget(owner)

    async def discard(self, worktree: Worktree, owner: str) -> None:
        self._busy.add(worktree.path)
        try:
            self._forget(owner)
            await self._remove(worktree)
        finally:
            self._busy.discard(worktree.path)

    async def free_branches(self, repository: Repository) -> None:
        """A lease that was cut short leaves its branch checked out in a worktree that nobody holds."""
        for link in list(self._root.glob("harmonic-[0-9]*/.git")):
            if (worktree := Worktree(repository, link.parent)).intact and worktree.path not in self._taken():
                self._busy.add(worktree.path)
                try:
                    worktree.unlock()
                    await worktree.git("update-ref", "--no-deref", "HEAD", "HEAD")
                except GitError:
                    await self._remove(worktree)
                finally:
                    self._busy.discard(worktree.path)

    async def repair(self, repository: Repository) -> None:
        """Mend the links between a repository that has moved and these worktrees."""
        if paths := [str(link.parent) for link in self._root.glob("*/.git")]:
            await repository.git.answer("worktree", "repair", *paths)

    def _forget(self, owner: str) -> None:
        self._leases.pop(owner).with_suffix(".lease").unlink(missing_ok=True)

    def _taken(self) -> set[Path]:
        return self._busy | set(self._leases.values())

    @asynccontextmanager
    async def _take(
        self, repository: Repository, prefix: str, switch: tuple[str, ...], caches: Sequence[str]
    ) -> AsyncIterator[Worktree]:
        taken = self._taken()
        idle = sorted(path for path in self._root.glob(f"{prefix}-[0-9]*") if path.is_dir() and path not in taken)
        new = (path for number in count(1) if (path := self._root / f"{prefix}-{number}") not in taken)
        worktree = Worktree(repository, idle[0] if idle else next(new))
        self._busy.add(worktree.path)
        try:
            if not await self._recycle(worktree, switch, caches):
                await self._create(worktree, switch)
            await furnish.copy_hooks(worktree)
            yield worktree
        finally:
            self._busy.discard(worktree.path)

    async def _recycle(self, worktree: Worktree, switch: tuple[str, ...], caches: Sequence[str]) -> bool:
        if not worktree.intact or worktree.rebasing or worktree.merging:
            return False
        worktree.unlock()
        worktree.excludes.unlink(missing_ok=True)
        worktree.old_base.unlink(missing_ok=True)
        try:
            await worktree.git("switch", "--quiet", "--discard-changes", *switch)
            await worktree.git("clean", "-ffdxq", *(f"--exclude=/{cache}" for cache in caches))
        except GitError:
            return False  # A new worktree either works or fails with the real cause.
        return True

    async def _create(self, worktree: Worktree, switch: tuple[str, ...]) -> None:
        await self._remove(worktree)
        self._root.mkdir(parents=True, exist_ok=True)
        try:
            async with self._registering:
                add = ("--quiet", "--force", "--detach", "--no-checkout", str(worktree.path), switch[-1])
                await worktree.repository.git("worktree", "add", *add)
            await worktree.git("switch", "--quiet", "--discard-changes", *switch)
        except BaseException:
            await self._remove(worktree)
            raise

    async def _remove(self, worktree: Worktree) -> None:
        if worktree.path.exists():
            await asyncio.to_thread(shutil.rmtree, worktree.path)
            # `worktree prune` would also forget the user's own worktrees on a disk that is not mounted.
            async with self._registering:
                with suppress(GitError):  # git never knew of it.
                    await worktree.repository.git("worktree", "remove", "--force", "--force", str(worktree.path))


class Pools:
    def __init__(self, root: Path) -> None:
        self._root = root
        self._pools: dict[str, Pool] = {}

    def of(self, workspace: str) -> Pool:
        if workspace not in self._pools:
            self._pools[workspace] = Pool(self._root / workspace)
        return self._pools[workspace]
