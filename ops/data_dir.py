"""The data directory. The CLI reads it too, so this module imports little."""

import fcntl
import json
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from domain.errors import InvalidError, NeedsOperatorError, RefusedError

FORMAT = 1


@dataclass(frozen=True)
class Running:
    pid: int
    url: str


class DataDir:
    def __init__(self, path: Path | None = None) -> None:
        chosen = path or os.environ.get("HARMONIC_DATA_DIR") or "~/.harmonic"
        self.path = Path(chosen).expanduser().resolve()
        if any("\ud800" <= character <= "\udfff" for character in str(self.path)):
            raise InvalidError(f"The path {str(self.path)!r} is not UTF-8. Choose another --data-dir.")
        self.archive = self.path / "archive"
        self.worktrees = self.path / "worktrees"
        self.postgres = self.path / "postgres"
        self.log = self.path / "service.log"
        self.token = self.path / "operator.token"
        self._marker = self.path / "harmonic.json"
        self._lock = self.path / "service.lock"
        self._address = self.path / "service.json"

    def inspect(self) -> dict[str, Any] | None:
        """Our marker, or None if the directory is free to use. Anything else is refused."""
        try:
            names = {entry.name for entry in self.path.iterdir()} if self.path.exists() else set()
            if self._marker.name not in names:
                # A hidden marker is one that another start is writing at this moment.
                if all(name == "lost+found" or name.startswith(f".{self._marker.name}.") for name in names):
                    return None
                raise ValueError
            marker: dict[str, Any] = json.loads(self._marker.read_text())
            newer = marker["format"] > FORMAT
        except (ValueError, KeyError, TypeError):
            raise RefusedError(f"{self.path} holds data that is not Harmonic's. Choose another --data-dir.") from None
        except OSError as error:
            raise self._unusable(error) from None
        if newer:
            raise RefusedError(f"{self.path} was written by a newer Harmonic. Upgrade this one.")
        return marker

    def create(self) -> None:
        if self.inspect() is None:
            self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
            write_private(self._marker, json.dumps({"format": FORMAT}))
        self.path.chmod(0o700)

    def discard_if_unused(self) -> None:
        """Take back what `create` and a start that failed at once have left."""
        if set(self.path.iterdir()) == {self._marker, self.log}:
            self.log.unlink()
            self._marker.unlink()
            self.path.rmdir()

    def bind(self, instance_id: str) -> None:
        """Remember whose Archive this is, so that it is never mixed with another database's."""
        write_private(self._marker, json.dumps({"format": FORMAT, "instance": instance_id}))

    @property
    def instance_id(self) -> str | None:
        return (self.inspect() or {}).get("instance")

    def secret(self, path: Path) -> str:
        """The secret in this file, made now if there is none."""
        if not path.exists() or not path.read_text().strip():
            write_private(path, secrets.token_urlsafe(32) + "\n")
        return path.read_text().strip()

    @contextmanager
    def hold(self) -> Iterator[None]:
        """Be the only service on this directory. The kernel lets go if we are killed."""
        self.create()
        with self._lock.open("a") as file:
            try:
                fcntl.lockf(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except (BlockingIOError, PermissionError):
                raise self.in_use() from None
            self._address.unlink(missing_ok=True)
            try:
                yield
            finally:
                self._address.unlink(missing_ok=True)

    @property
    def held(self) -> bool:
        """Whether another process holds it. Asking takes no lock, so it cannot get in a starting service's way."""
        try:
            with self._lock.open("r+") as file:
                os.lockf(file.fileno(), os.F_TEST, 0)
        except (FileNotFoundError, NotADirectoryError):
            return False
        except (BlockingIOError, PermissionError) as error:
            if error.filename:  # It is the file that we may not open, not the lock that we cannot have.
                raise self._unusable(error) from None
            return True
        return False

    def _unusable(self, error: OSError) -> NeedsOperatorError:
        return NeedsOperatorError(f"Cannot use {self.path} ({error.strerror}). Choose another --data-dir.")

    def in_use(self) -> RefusedError:
        return RefusedError(f"Harmonic is already running on {self.path}. Use that one, or `harmonic stop` it.")

    def announce(self, url: str) -> None:
        write_private(self._address, json.dumps({"pid": os.getpid(), "url": url}))

    def running(self) -> Running | None:
        try:
            return Running(**json.loads(self._address.read_text())) if self.held else None
        except FileNotFoundError:
            return None


def write_private(path: Path, text: str) -> None:
    """Whole or not at all, and for the owner's eyes only."""
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    with open(draft, "w", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        file.write(text)
        file.flush()
        os.fsync(file.fileno())
    draft.replace(path)
