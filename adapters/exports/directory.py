"""A directory as a Destination. All of this blocks."""

import errno
import filecmp
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import IO

from adapters.secrets import sync_folder
from domain.errors import NeedsOperatorError
from domain.exports.export import Bundle, numbered

_NO_HARD_LINKS = (errno.EPERM, errno.ENOTSUP, errno.ENOSYS)


def create_private(path: Path) -> IO[bytes]:
    path.unlink(missing_ok=True)  # What a crash left may already be linked under its final name.
    return open(path, "xb", opener=lambda name, flags: os.open(name, flags, 0o600))


class Directory:
    def __init__(self, path: str) -> None:
        self._root = Path(path).expanduser()

    def put(self, folder: str, source: Path, bundle: Bundle) -> str:
        """Where the file now is. If it is there already, from before a crash, that is where."""
        draft = self._root / folder / f".{bundle.sha256[:16]}.part"
        with self._explained():
            draft.parent.mkdir(parents=True, exist_ok=True)
            try:
                with source.open("rb") as original, create_private(draft) as copy:
                    shutil.copyfileobj(original, copy, 1 << 20)
                    copy.flush()
                    os.fsync(copy.fileno())
                names = (draft.with_name(numbered(bundle.name, number)) for number in count())
                final = next(name for name in names if _claim(draft, name))
            finally:
                draft.unlink(missing_ok=True)
            sync_folder(draft.parent)
        return str(final)

    def probe(self, folder: str) -> str:
        with self._explained():
            (self._root / folder).mkdir(parents=True, exist_ok=True)
            with tempfile.NamedTemporaryFile(dir=self._root / folder, prefix=".harmonic-probe-", buffering=0) as probe:
                probe.write(b"probe\n")
                os.fsync(probe.fileno())
        return str(self._root / folder)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            cause = "Not a directory" if isinstance(error, FileExistsError) else error.strerror
            fix = "Free some space there" if error.errno in (errno.ENOSPC, errno.EDQUOT) else "Make it writable"
            raise NeedsOperatorError(
                f"Cannot write to {self._root} ({cause}). {fix}, or choose another path."
            ) from None


def _claim(draft: Path, final: Path) -> bool:
    """Whether `final` now has the draft's content. A link, unlike a rename, never replaces a file."""
    try:
        os.link(draft, final)
    except OSError as error:
        if os.path.lexists(final):
            return final.is_file() and filecmp.cmp(draft, final, shallow=False)
        if error.errno not in _NO_HARD_LINKS:
            raise
        draft.rename(final)  # FAT and some network shares have nothing better.
    return True
