"""Connecting to Postgres, as the only service that writes to it."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

import psycopg
from psycopg.conninfo import conninfo_to_dict, make_conninfo
from psycopg_pool import AsyncConnectionPool

from domain.errors import InvalidError, NeedsOperatorError, RefusedError
from domain.text import one_line

SCHEMA = "harmonic"
_SERVICE_LOCK = 0x4841524D

Pool = AsyncConnectionPool[psycopg.AsyncConnection[Any]]


def conninfo_for(url: str) -> str:
    try:
        given = conninfo_to_dict(url)
    except psycopg.ProgrammingError:
        # libpq's own message would repeat the URL, and so its password.
        raise InvalidError("The database URL cannot be read. Write postgresql://USER:PASSWORD@HOST/NAME.") from None
    options = f"{given.get('options') or ''} -c search_path={SCHEMA}"
    return make_conninfo(
        url, options=options, client_encoding="UTF8", connect_timeout=given.get("connect_timeout") or 5
    )


@asynccontextmanager
async def claim(conninfo: str) -> AsyncIterator[None]:
    """Hold the database against a second service."""
    try:
        connection = await psycopg.AsyncConnection.connect(conninfo, autocommit=True)
    except psycopg.OperationalError as error:
        cause = one_line(str(error).partition("\n")[0])
        raise NeedsOperatorError(f"Cannot reach the database ({cause}). Check --database-url.") from None
    async with connection:
        try:
            # A killed service's lock goes a moment after the service does.
            await connection.execute("SET lock_timeout = '2s'")
            await connection.execute("SELECT pg_advisory_lock(%s)", [_SERVICE_LOCK])
            if not await (await connection.execute("SELECT FROM pg_namespace WHERE nspname = %s", [SCHEMA])).fetchall():
                await connection.execute(f"CREATE SCHEMA {SCHEMA}")
        except psycopg.errors.LockNotAvailable:
            raise RefusedError("Another Harmonic service uses this database. Stop it first.") from None
        except psycopg.errors.InsufficientPrivilege:
            raise NeedsOperatorError(f"The database user cannot create the schema {SCHEMA}. Grant it CREATE.") from None
        yield


def pool(conninfo: str, schema: str, size: int, *, durable: bool = False) -> Pool:
    """Unless `durable`, for what can be made again from the log, so that its commits need not wait for the disk.

    Postgres never keeps a later commit and loses an earlier one, so nothing here outlives the events behind it.
    """

    async def configure(connection: psycopg.AsyncConnection[Any]) -> None:
        await connection.set_autocommit(True)
        await connection.execute(f"SET synchronous_commit = {durable}; SET jit = off; SET search_path = {schema}")

    return AsyncConnectionPool(conninfo, min_size=1, max_size=size, configure=configure, open=False)
