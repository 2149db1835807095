"""Keeping the read models in step with the log, and reading from them."""

import asyncio
import gc
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager, suppress
from hashlib import sha256

from psycopg_pool import AsyncConnectionPool

from domain.errors import UnavailableError
from domain.log import Entry, Log
from projections import (
    archives,
    board,
    columns,
    conversations,
    events,
    exports,
    inbox,
    spending,
    stats,
    tasks,
    teams,
    tickets,
    timeline,
)
from projections.projection import Database, Projection, rows

PROJECTIONS: tuple[Projection, ...] = (
    tasks.PROJECTION,
    columns.PROJECTION,
    board.PROJECTION,
    events.PROJECTION,
    timeline.PROJECTION,
    *archives.PROJECTIONS,
    *exports.PROJECTIONS,
    *inbox.PROJECTIONS,
    spending.PROJECTION,
    tickets.PROJECTION,
    teams.PROJECTION,
    *conversations.PROJECTIONS,
    *stats.PROJECTIONS,
)
SCHEMA = "harmonic_views"

_PAGE = 2000
_LINGER_SECONDS = 0.05
_PATIENCE_SECONDS = 60


class Views:
    """All read models share one position and one transaction a page, so they always agree with each other."""

    def __init__(self, pool: AsyncConnectionPool[Database], log: Log) -> None:
        self._pool, self._log = pool, log
        self.position = 0
        self._folding = asyncio.Lock()
        self._wanted, self._advanced = asyncio.Event(), asyncio.Event()
        self._version = sha256(
            repr([(p.name, p.version, p.schema, p.indexes) for p in PROJECTIONS]).encode()
        ).hexdigest()

    async def open(self) -> None:
        """Rebuilds if a read model has changed since they were last folded, or the log is shorter than it was."""
        async with self._pool.connection() as db:
            exists = (await rows(db, f"SELECT to_regclass('{SCHEMA}.folded') IS NOT NULL"))[0][0]
            current = exists and await rows(db, "SELECT position FROM folded WHERE version = %s", [self._version])
        if current and current[0][0] <= self._log.head:
            self.position = current[0][0]
        else:
            await self.rebuild()

    @asynccontextmanager
    async def read(self) -> AsyncIterator[Database]:
        """A connection that sees everything committed so far. So every caller can read its own writes."""
        if self.position < (head := self._log.head):
            await self._reach(head)
        async with self._pool.connection() as db:
            yield db

    async def follow(self) -> None:
        await self._pool.check()
        async with self._folding, self._pool.connection() as db:
            self._advance((await rows(db, "SELECT position FROM folded"))[0][0])
        while True:
            await self._log.wait(self.position)
            if self._log.head - self.position < _PAGE:
                with suppress(TimeoutError):  # While no reader waits, let a few commits gather.
                    async with asyncio.timeout(_LINGER_SECONDS):
                        await self._wanted.wait()
            self._wanted.clear()
            async with self._folding, self._pool.connection() as db:
                if entries := await self._log.read(self.position, _PAGE):
                    async with db.transaction():
                        await _fold(db, entries)
                    self._advance(entries[-1].position)

    async def rebuild(self) -> int:
        """Drop every read model and fold the whole log, in one transaction. Returns the number of events."""
        position = folded = 0
        async with self._folding, self._pool.connection() as db:
            async with db.transaction():
                await db.execute(f"DROP SCHEMA IF EXISTS {SCHEMA} CASCADE; CREATE SCHEMA {SCHEMA}")
                await db.execute("CREATE TABLE folded (version text NOT NULL, position bigint NOT NULL)")
                await db.execute("INSERT INTO folded VALUES (%s, 0)", [self._version])
                for projection in PROJECTIONS:
                    await db.execute(projection.schema.encode())
                with _collecting_rarely():
                    entries = await self._log.read(0, _PAGE)
                    while entries:
                        position, folded = entries[-1].position, folded + len(entries)
                        entries, _ = await asyncio.gather(self._log.read(position, _PAGE), _fold(db, entries))
                await db.execute("".join(projection.indexes for projection in PROJECTIONS).encode())
            self._advance(position)
            if folded > _PAGE:  # Statistics of nearly empty tables would make plans that do not bear growth.
                tables = await rows(db, "SELECT tablename FROM pg_tables WHERE schemaname = %s", [SCHEMA])
                await db.execute(f"ANALYZE {', '.join(table for (table,) in tables)}".encode())
        return folded

    async def _reach(self, position: int) -> None:
        try:
            async with asyncio.timeout(_PATIENCE_SECONDS):
                while self.position < position:
                    self._wanted.set()
                    await self._advanced.wait()
        except TimeoutError:
            raise UnavailableError("The views are behind the log. `harmonic status` shows why.") from None

    def _advance(self, position: int) -> None:
        self.position = position
        self._advanced.set()
        self._advanced = asyncio.Event()


@contextmanager
def _collecting_rarely() -> Iterator[None]:
    """A page is many objects and no cycles. Looking for cycles among them would take a third of a rebuild."""
    usual = gc.get_threshold()
    gc.set_threshold(100 * _PAGE)
    try:
        yield
    finally:
        gc.set_threshold(*usual)


async def _fold(db: Database, entries: Sequence[Entry]) -> None:
    async with db.pipeline():  # Postgres writes one read model's rows while the next one's are worked out.
        page = await tasks.page_of(db, entries)
        for projection in PROJECTIONS:
            await projection.fold(db, page)
        await db.execute("UPDATE folded SET position = %s", [entries[-1].position])
