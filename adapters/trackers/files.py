"""Files that people keep in their repository for Harmonic: tickets, and what docs/agents declares."""

import asyncio
import os
import shutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from tempfile import NamedTemporaryFile, TemporaryDirectory

from adapters.git.publish import Target
from adapters.git.repository import Repository
from domain.errors import NeedsOperatorError, UnavailableError

MAX_BYTES = 1 << 20
_DEPTH = 3

Wanted = Callable[[str], bool]
Edit = Callable[[bytes], bytes]


@dataclass(frozen=True)
class Files:
    """They are read from the checkout. While that is on another branch, tracked ones come from `base` instead,
    or looking at an old branch would reopen finished tickets and cancel new ones."""

    repository: Repository
    base: str

    async def committer(self) -> str:
        return (await self.repository.git("var", "GIT_COMMITTER_IDENT")).partition(" <")[0]

    async def read(self, folder: str, wanted: Wanted) -> dict[str, bytes] | None:
        """By their path within `folder`, or None if there is no such folder."""
        on_base = await self._on_base()
        try:
            found = await asyncio.to_thread(_on_disk, self.repository.root / folder, wanted)
        except OSError as error:
            raise NeedsOperatorError(f"{error.filename} cannot be read: {error.strerror}.") from None
        if on_base != await self._on_base():
            raise UnavailableError(f"{self.repository.root} changed its branch while {folder} was read.")
        if on_base or await self.repository.tip(self.base) is None:
            return found
        git, start = self.repository.git.given(GIT_LITERAL_PATHSPECS="1"), len(folder) + 1
        theirs = {path[start:] for path in (await git("ls-files", "-z", "--", f"{folder}/")).split("\0")}
        ours = {path[start:]: blob for path, (_, blob) in (await self._in_base(f"{folder}/")).items()}
        if found is None and not ours:
            return None
        untracked = {name: content for name, content in (found or {}).items() if name not in theirs}
        return untracked | {name: await self._blob(blob) for name, blob in ours.items() if wanted(name)}

    async def change(self, path: str, edit: Edit, message: str) -> None:
        """Makes the edit in the base, the index and the file, each from its own content, so nothing else is committed.

        The file comes last, as polls read that. Stopped half way, this can simply be done again.
        """
        checkout: Path | None = self.repository.root
        tip = await self.repository.require(self.base)
        if entry := (await self._in_base(path, tip)).get(path):
            target = await Target.find(self.repository, self.base)
            if target.busy():
                raise UnavailableError(f"git is in the middle of something on {self.base}. Finish that.")
            await self._commit(tip, path, entry, edit, message)
            if checkout := target.checkout:
                await self._stage(checkout, path, edit)
        try:
            if checkout and (checkout / path).exists():
                await asyncio.to_thread(_rewrite, checkout / path, edit)
        except OSError as error:
            raise NeedsOperatorError(f"{path} cannot be written: {error.strerror}.") from None

    async def _on_base(self) -> bool:
        if library := self.repository.library:
            return library.lookup_reference("HEAD").target == f"refs/heads/{self.base}"
        return await self.repository.git.answer("symbolic-ref", "--quiet", "HEAD") == f"refs/heads/{self.base}"

    async def _in_base(self, path: str, tip: str | None = None) -> dict[str, tuple[str, str]]:
        """The mode and blob of each plain file."""
        git = self.repository.git.given(GIT_LITERAL_PATHSPECS="1")
        rows = (await git("ls-tree", "-rz", tip or f"refs/heads/{self.base}", "--", path)).split("\0")
        entries = (row.split("\t", 1) for row in rows if row.startswith("100"))
        return {name: (meta.split()[0], meta.split()[2]) for meta, name in entries}

    async def _blob(self, blob: str) -> bytes:
        if (library := self.repository.library) and blob in library:
            return library[blob].read_raw()
        with TemporaryDirectory() as scratch:
            git = self.repository.git.at(Path(scratch)).given(GIT_DIR=str(self.repository.common_dir))
            return Path(scratch, await git("unpack-file", blob)).read_bytes()

    async def _edited(self, blob: str, edit: Edit) -> str:
        with NamedTemporaryFile() as file:
            Path(file.name).write_bytes(edit(await self._blob(blob)))
            return await self.repository.git("hash-object", "-w", "--no-filters", file.name)

    async def _commit(self, tip: str, path: str, entry: tuple[str, str], edit: Edit, message: str) -> None:
        mode, old = entry
        if (new := await self._edited(old, edit)) == old:
            return
        with TemporaryDirectory() as scratch:
            git = self.repository.git.given(GIT_INDEX_FILE=f"{scratch}/index")
            await git("read-tree", tip)
            await git("update-index", "--cacheinfo", mode, new, path)
            tree = await git("write-tree")
        git = self.repository.git
        signed = ["-S"] if await git.answer("config", "--type=bool", "commit.gpgSign") == "true" else []
        commit = await git("commit-tree", *signed, "-p", tip, "-m", message, tree)
        await git("update-ref", "-m", f"harmonic: {message}", f"refs/heads/{self.base}", commit, tip)

    async def _stage(self, checkout: Path, path: str, edit: Edit) -> None:
        git = self.repository.git.at(checkout).given(GIT_LITERAL_PATHSPECS="1")
        mode, old, stage, *_ = (await git("ls-files", "--stage", "--", path)).split() or ("", "", "")
        if stage == "0" and (new := await self._edited(old, edit)) != old:
            await git("update-index", "--cacheinfo", mode, new, path)


def _on_disk(folder: Path, wanted: Wanted) -> dict[str, bytes] | None:
    if not folder.is_dir():
        return None
    return {name: _content(entry) for name, entry in _walk(str(folder), "", _DEPTH) if wanted(name)}


def _walk(folder: str, prefix: str, depth: int) -> Iterator[tuple[str, os.DirEntry[str]]]:
    with os.scandir(folder) as entries:
        for entry in entries:
            if not entry.is_dir(follow_symlinks=False):
                yield prefix + entry.name, entry
            elif depth > 1:
                yield from _walk(entry.path, f"{prefix}{entry.name}/", depth - 1)


def _content(entry: os.DirEntry[str]) -> bytes:
    # A link that came with a branch could put any file of this machine into a prompt.
    if not entry.is_file(follow_symlinks=False) or entry.stat().st_size > MAX_BYTES:
        raise NeedsOperatorError(f"{entry.path} is a link, or is over 1 MB. Put a plain, shorter file there.")
    return Path(entry).read_bytes()


def _rewrite(file: Path, edit: Edit) -> None:
    old = file.read_bytes()
    if (new := edit(old)) != old:
        with TemporaryDirectory(dir=file.parent, prefix=".harmonic-") as scratch:
            draft = Path(scratch, "draft")
            draft.write_bytes(new)
            shutil.copymode(file, draft)
            draft.replace(file)
