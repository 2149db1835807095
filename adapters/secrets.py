"""Secrets' values: encrypted under `secret.key`, in a table that is neither the log nor a view."""

import asyncio
import os
import tempfile
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from cryptography.fernet import Fernet, InvalidToken

from adapters.store.database import Pool
from domain.errors import NeedsOperatorError

_SCHEMA = """
CREATE TABLE IF NOT EXISTS secrets (
    workspace text,
    name text,
    ciphertext bytea NOT NULL,
    set_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (workspace, name)
)
"""
_GLOBAL = ""


@dataclass(frozen=True)
class Stored:
    """All that may be shown of a Secret."""

    name: str
    workspace: str | None
    set_at: datetime


class Secrets:
    """It remembers nothing itself, so each feature may open one of its own. No Workspace means global."""

    def __init__(self, pool: Pool, key_file: Path) -> None:
        self._pool, self._key_file = pool, key_file

    @classmethod
    async def open(cls, pool: Pool, key_file: Path) -> "Secrets":
        async with pool.connection() as db:
            await db.execute(_SCHEMA)
        return cls(pool, key_file)

    async def set(self, name: str, value: str, workspace: str | None = None) -> None:
        # Reading the others first refuses a key that is missing or wrong, which would split them between two keys.
        if not await self.values() and not self._key_file.exists():
            await asyncio.to_thread(self._make_key)
        await self._rows(
            "INSERT INTO secrets VALUES (%s, %s, %s) ON CONFLICT (workspace, name)"
            " DO UPDATE SET ciphertext = excluded.ciphertext, set_at = now() RETURNING name",
            workspace or _GLOBAL,
            name,
            self._cipher().encrypt(value.encode()),
        )

    async def clear(self, name: str, workspace: str | None = None) -> bool:
        """Whether there was one. This needs no key."""
        query = "DELETE FROM secrets WHERE workspace = %s AND name = %s RETURNING name"
        return bool(await self._rows(query, workspace or _GLOBAL, name))

    async def get(self, name: str, workspace: str | None = None, *, inherit: bool = True) -> str | None:
        """The Workspace's own value or else, if it may `inherit`, the global one."""
        levels = [workspace or _GLOBAL, *([_GLOBAL] if inherit else [])]
        query = "SELECT ciphertext FROM secrets WHERE workspace = ANY(%s) AND name = %s ORDER BY workspace DESC LIMIT 1"
        return next(iter(self._decrypt(await self._rows(query, levels, name))), None)

    async def values(self) -> list[str]:
        """Every value, of every Workspace, for redaction."""
        return self._decrypt(await self._rows("SELECT ciphertext FROM secrets"))

    async def stored(self) -> list[Stored]:
        found = await self._rows("SELECT name, workspace, set_at FROM secrets ORDER BY workspace, name")
        return [Stored(name, workspace or None, set_at) for name, workspace, set_at in found]

    async def _rows(self, query: str, *parameters: object) -> list[Any]:
        async with self._pool.connection() as db:
            return await (await db.execute(query.encode(), parameters)).fetchall()

    def _decrypt(self, rows: list[Any]) -> list[str]:
        if not rows:
            return []
        cipher = self._cipher()
        try:
            return [cipher.decrypt(ciphertext).decode() for (ciphertext,) in rows]
        except InvalidToken:
            raise self._locked_out("is not the key that they were stored under") from None

    def _cipher(self) -> Fernet:
        try:
            return Fernet(self._key_file.read_bytes().strip())
        except FileNotFoundError:
            raise self._locked_out("is missing") from None
        except (OSError, ValueError):
            raise self._locked_out("cannot be read as a key") from None

    def _locked_out(self, problem: str) -> NeedsOperatorError:
        return NeedsOperatorError(
            f"Secrets cannot be read: {self._key_file} {problem}. Restore that file from a backup, "
            "or remove it, `harmonic secret clear` each Secret and set them again."
        )

    def _make_key(self) -> None:
        folder = self._key_file.parent
        with tempfile.NamedTemporaryFile(dir=folder, prefix=".secret-") as draft:
            draft.write(Fernet.generate_key() + b"\n")
            draft.flush()
            os.fsync(draft.fileno())
            with suppress(FileExistsError):  # Another request made it first, and that one stands.
                os.link(draft.name, self._key_file)
        sync_folder(folder)


def sync_folder(folder: Path) -> None:
    """Make the names in a folder survive a power cut."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
