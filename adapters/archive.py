"""The Archive on disk: `<workspace>/task-<id>/` and `conversation-<id>/`, readable by its owner alone."""

import asyncio
import hashlib
import os
import re
import shutil
from collections.abc import AsyncIterator, Callable, Collection, Iterator
from pathlib import Path
from typing import IO

from adapters.acp.transcript import read_updates
from domain.archive import PREVIEW_CHARACTERS, ArchivedFile, Preview, Update
from domain.errors import NotFoundError

_CHUNK = 1 << 16
_FOLLOW_SECONDS = 0.03
_CUT = "\n[… cut here; the Archive has it all …]\n"


class Folder:
    def __init__(self, root: Path) -> None:
        self.root = root

    def path(self, name: str) -> Path:
        if "\0" in name or not (path := self.root / name).resolve().is_relative_to(self.root.resolve()):
            raise NotFoundError(f"{name!r} is not in this Archive. List its files to see what is.")
        return path

    def create(self, name: str, *, append: bool = False) -> IO[bytes]:
        path = self.root / name
        for directory in reversed(path.parents):
            if directory.is_relative_to(self.root.parent.parent):
                directory.mkdir(mode=0o700, exist_ok=True)
        return open(path, "ab" if append else "wb", opener=lambda file, flags: os.open(file, flags, 0o600))

    def write(self, name: str, text: str) -> str:
        with self.create(name) as file:
            file.write(text.encode(errors="replace"))
        return name

    async def keep(self, name: str, text: str) -> ArchivedFile:
        """Write a file and seal it. It is whole even if this is cancelled."""
        return await asyncio.to_thread(self._seal, self.write(name, text))

    def share(self, name: str, source: Path) -> None:
        with source.open("rb") as original, self.create(name) as copy:
            shutil.copyfileobj(original, copy)

    async def seal(self, known: Collection[ArchivedFile], under: str = "") -> tuple[ArchivedFile, ...]:
        """Put on disk, and take the digests of, the files that are not `known` yet."""
        names = {file.name for file in known}
        new = [name for name in self.names() if name.startswith(under) and name not in names]
        return await asyncio.to_thread(lambda: tuple(map(self._seal, new))) if new else ()

    def names(self) -> list[str]:
        start = len(str(self.root)) + 1
        return sorted(f"{folder}/{file}"[start:] for folder, _, files in os.walk(self.root) for file in files)

    def _seal(self, name: str) -> ArchivedFile:
        with (self.root / name).open("rb") as file:
            os.fsync(file.fileno())
            digest = hashlib.file_digest(file, "sha256").hexdigest()
            return ArchivedFile(name, file.tell(), digest)

    def preview(self, name: str, limit: int = PREVIEW_CHARACTERS) -> Preview | None:
        """The whole text if it fits. Otherwise its start and, as that is where failures are, more of its end."""
        if not (path := self.path(name)).is_file():
            return None
        size, most_bytes = path.stat().st_size, 4 * limit
        with path.open("rb") as file:
            start = _text(file.read(most_bytes))
            if size <= most_bytes and len(start) <= limit:
                return Preview(start, False, size)
            file.seek(max(0, size - most_bytes))
            end = _text(file.read(most_bytes))
        # It is cut between words, since half of a secret would not be recognised when it is exported.
        start = re.sub(r"(?<![\w/+.-])[\w/+.-]{1,200}\Z", "", start[: limit // 4]) + _CUT
        return Preview(start + re.sub(r"\A[\w/+.-]{1,200}(?![\w/+.-])", "", end[len(start) - limit :]), True, size)

    async def follow(self, name: str, offset: int, growing: Callable[[], bool]) -> AsyncIterator[bytes]:
        path = self.path(name)
        while not path.is_file():
            if not growing():
                return
            await asyncio.sleep(_FOLLOW_SECONDS)
        with path.open("rb") as file:
            file.seek(offset)
            while True:
                more_may_come = growing()
                if chunk := file.read(_CHUNK):
                    yield chunk
                elif not more_may_come:
                    return
                await asyncio.sleep(0 if len(chunk) == _CHUNK else _FOLLOW_SECONDS * more_may_come)

    async def updates(
        self, name: str, offset: int, growing: Callable[[], bool]
    ) -> AsyncIterator[tuple[list[Update], int]]:
        partial = bytearray()
        async for chunk in self.follow(name, offset, growing):
            lines, newline, rest = chunk.rpartition(b"\n")
            if newline:
                offset += len(partial) + len(lines) + 1
                yield read_updates(bytes(partial) + lines), offset
                partial.clear()
            partial += rest


def content(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        while chunk := file.read(_CHUNK):
            yield chunk


def _text(data: bytes) -> str:
    return data.decode(errors="replace").replace("\0", "\N{REPLACEMENT CHARACTER}")


class Archive:
    def __init__(self, root: Path) -> None:
        self.root = root

    def of(self, workspace: str, task_id: int) -> Folder:
        return Folder(self.root / workspace / f"task-{task_id}")

    def of_conversation(self, workspace: str, number: int) -> Folder:
        return Folder(self.root / workspace / f"conversation-{number}")

    def highest(self, kind: str) -> int:
        """The highest number among the folders of a kind: "task" or "conversation"."""
        numbers = (folder.name.removeprefix(f"{kind}-") for folder in self.root.glob(f"*/{kind}-*"))
        return max((int(number) for number in numbers if number.isdecimal()), default=0)
