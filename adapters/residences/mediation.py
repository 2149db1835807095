"""A tree that several bodies change. Each works on a copy, and a write lands only if its file has not moved since."""

import asyncio
import difflib
import hashlib
import os
import shutil
from collections.abc import Sequence
from pathlib import Path
from secrets import token_hex

from domain.teams.run import RefusedWrite

_DIFF_CHARACTERS = 20_000


class Copy:
    def __init__(self, root: Path, copy: Path) -> None:
        self._root, self.path = root, copy
        shutil.copytree(root, copy, symlinks=True)
        self._observed = _digests(copy)

    def land(self) -> tuple[list[str], list[RefusedWrite]]:
        """The caller must keep other copies of this root from landing meanwhile."""
        admitted, refused, now = [], [], _digests(self.path)
        for name in sorted(
            name for name in now.keys() | self._observed.keys() if now.get(name) != self._observed.get(name)
        ):
            # A name that has gone from the copy may now lead out of it, through a link that the body made.
            target, ours = self._root / name, self.path / name if name in now else None
            if (
                (ours and ours.is_symlink())
                or target.parent.resolve() != target.parent
                or _in_the_way(self._root, target)
            ):
                refused.append(RefusedWrite(str(target), "Only a plain file, in plain folders, can land."))
            elif _digest(target) not in (self._observed.get(name), now.get(name)):
                refused.append(RefusedWrite(str(target), _diff(name, target, ours)))
            else:
                _replace(target, ours)
                admitted.append(str(target))
        return admitted, refused


async def land(copies: Sequence[Copy]) -> tuple[tuple[str, ...], tuple[RefusedWrite, ...]]:
    """A cancellation waits for the end of it: were a copy removed meanwhile, its files would count as deleted."""
    landing = asyncio.get_running_loop().run_in_executor(None, lambda: [copy.land() for copy in copies])
    cancelled = None
    while not landing.done():
        try:
            await asyncio.wait([landing])
        except asyncio.CancelledError as error:
            cancelled = error
    if cancelled:
        raise cancelled
    landed = landing.result()
    return tuple(path for paths, _ in landed for path in paths), tuple(one for _, some in landed for one in some)


def _in_the_way(root: Path, target: Path) -> bool:
    return target.is_dir() or any(parent.is_file() for parent in target.parents if parent.is_relative_to(root))


def _replace(target: Path, source: Path | None) -> None:
    if source is None:
        target.unlink(missing_ok=True)
        return
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f".harmonic-{token_hex(4)}")
    shutil.copyfile(source, draft)
    draft.chmod(source.stat().st_mode & 0o777)
    draft.replace(target)


def _digests(root: Path) -> dict[str, str]:
    def refuse(error: OSError) -> None:
        raise error  # The files of a folder that cannot be listed would count as deleted.

    paths = (
        Path(folder, name) for folder, folders, files in os.walk(root, onerror=refuse) for name in (*folders, *files)
    )
    return {str(path.relative_to(root)): digest for path in paths if (digest := _digest(path))}


def _digest(path: Path) -> str | None:
    if path.is_symlink():
        return f"link to {path.readlink()}"
    if not path.is_file():
        return None
    with path.open("rb") as file:
        return f"{path.stat().st_mode & 0o777:o} {hashlib.file_digest(file, 'sha256').hexdigest()}"


def _diff(name: str, theirs: Path, ours: Path | None) -> str:
    def lines(path: Path | None) -> list[str]:
        if path is None or path.is_symlink() or not path.is_file():
            return []
        with path.open(encoding="utf-8", errors="replace") as file:
            return file.read(10 * _DIFF_CHARACTERS).splitlines(keepends=True)

    return "".join(difflib.unified_diff(lines(theirs), lines(ours), f"there/{name}", f"refused/{name}"))[
        :_DIFF_CHARACTERS
    ]
