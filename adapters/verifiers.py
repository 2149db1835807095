"""What proves a key or the password, and which browsers signed out. None of it can be turned back into a secret."""

import asyncio
import hashlib
import hmac
import secrets
import unicodedata
from collections.abc import Sequence
from datetime import timedelta

from adapters.store.database import Pool

_SCHEMA = """
CREATE TABLE IF NOT EXISTS verifiers (id text PRIMARY KEY, verifier text NOT NULL);
CREATE TABLE IF NOT EXISTS signed_out (session text PRIMARY KEY, until timestamptz NOT NULL);
DELETE FROM signed_out WHERE until < now();
"""
# Of the equally strong settings in OWASP's Password Storage Cheat Sheet, the one that needs 32 MiB.
_COST = (2**15, 8, 3)


class Verifiers:
    def __init__(self, pool: Pool) -> None:
        self._pool = pool

    async def open(self) -> None:
        async with self._pool.connection() as db:
            await db.execute(_SCHEMA)

    async def add(self, credential: str, verifier: str) -> None:
        async with self._pool.connection() as db:
            await db.execute("INSERT INTO verifiers VALUES (%s, %s)", [credential, verifier])

    async def keep_only(self, credentials: Sequence[str]) -> dict[str, str]:
        """Destroy every other verifier, and return these."""
        async with self._pool.connection() as db:
            await db.execute("DELETE FROM verifiers WHERE id <> ALL(%s)", [list(credentials)])
            return dict(await (await db.execute("SELECT id, verifier FROM verifiers")).fetchall())

    async def sign_out(self, session: str, remember: timedelta) -> None:
        async with self._pool.connection() as db:
            query = "INSERT INTO signed_out VALUES (%s, now() + %s) ON CONFLICT DO NOTHING"
            await db.execute(query, [session, remember])

    async def signed_out(self) -> set[str]:
        async with self._pool.connection() as db:
            return {session for (session,) in await (await db.execute("SELECT session FROM signed_out")).fetchall()}


def key_digest(key: str) -> str:
    """A key is 256 random bits, so a quick hash is enough."""
    return hashlib.sha256(key.encode(errors="replace")).hexdigest()


async def hash_password(password: str) -> str:
    return await asyncio.to_thread(_scrypt, password, secrets.token_hex(16), *_COST)


async def password_fits(password: str, verifier: str) -> bool:
    _, n, r, p, salt, _ = verifier.split("$")
    return hmac.compare_digest(await asyncio.to_thread(_scrypt, password, salt, int(n), int(r), int(p)), verifier)


def _scrypt(password: str, salt: str, n: int, r: int, p: int) -> str:
    # A terminal and a browser may spell the same accented letter differently.
    typed = unicodedata.normalize("NFKC", password).encode(errors="surrogatepass")
    hashed = hashlib.scrypt(typed, salt=salt.encode(), n=n, r=r, p=p, maxmem=256 * n * r)
    return f"scrypt${n}${r}${p}${salt}${hashed.hex()}"
