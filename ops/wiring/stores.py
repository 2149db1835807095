"""Opening the data directory and the database, and finding the database again after it was away."""

import asyncio
import logging
import signal
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass

import psycopg
from eventsourcing.persistence import PersistenceError

from adapters.store import database
from adapters.store.application import Store
from adapters.store.jobs import JobQueue
from adapters.store.log import EventLog
from domain.errors import NeedsOperatorError, RefusedError
from domain.text import one_line
from ops import postgres
from ops.data_dir import DataDir
from projections import views
from projections.views import Views

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Stores:
    durable: database.Pool
    log: EventLog
    jobs: JobQueue
    views: Views


@asynccontextmanager
async def held_database(data_dir: DataDir, database_url: str | None) -> AsyncIterator[str]:
    """Holds the data directory and the database against any other service, and yields the connection string."""
    async with AsyncExitStack() as stack:
        data_dir.inspect()
        claim = await stack.enter_async_context(AsyncExitStack())
        if database_url:  # Reached first, so that a wrong URL leaves nothing behind.
            conninfo = database.conninfo_for(database_url)
            await claim.enter_async_context(database.claim(conninfo))
        stack.enter_context(data_dir.hold())
        if not database_url:
            if data_dir.instance_id and not data_dir.postgres.exists():
                raise RefusedError(f"{data_dir.path} has its log in another database. Give its --database-url.")
            conninfo = database.conninfo_for(await stack.enter_async_context(postgres.embedded(data_dir)))
            await claim.enter_async_context(database.claim(conninfo))

        async def claim_again() -> None:
            await claim.aclose()  # It went with its connection.
            await claim.enter_async_context(database.claim(conninfo))

        await stack.enter_async_context(postgres.alongside(_after_each_outage(conninfo, claim_again)))
        yield conninfo


@asynccontextmanager
async def stores(data_dir: DataDir, database_url: str | None) -> AsyncIterator[Stores]:
    """Everything that is kept in the database, open. Nothing runs yet."""
    async with held_database(data_dir, database_url) as conninfo, AsyncExitStack() as stack:
        store = Store(conninfo)
        stack.callback(store.close)
        log = EventLog(store, data_dir.path)
        pools = for_jobs, for_views, durable = (
            await stack.enter_async_context(database.pool(conninfo, database.SCHEMA, size=4)),
            await stack.enter_async_context(database.pool(conninfo, views.SCHEMA, size=8)),
            await stack.enter_async_context(database.pool(conninfo, database.SCHEMA, size=2, durable=True)),
        )
        jobs, read_models = JobQueue(for_jobs), Views(for_views, log)
        await jobs.open()
        await read_models.open()

        async def recover() -> None:
            await asyncio.to_thread(store.recorder.datastore.pool.check)
            await asyncio.gather(*(pool.check() for pool in pools))
            # Their commits do not wait for the disk, so a crash may have taken back the last few.
            await read_models.rebuild()
            logger.warning("The database is back")

        await stack.enter_async_context(postgres.alongside(_after_each_outage(conninfo, recover)))
        yield Stores(durable, log, jobs, read_models)


async def _after_each_outage(conninfo: str, recover: Callable[[], Awaitable[None]]) -> None:
    away = False
    while True:
        try:
            async with await psycopg.AsyncConnection.connect(conninfo, autocommit=True) as connection:
                if away:
                    await recover()
                    away = False
                await anext(connection.notifies())  # None comes, so this waits until the connection drops.
        except RefusedError as error:
            logger.error("%s The log has one writer, so this service stops.", error)
            signal.raise_signal(signal.SIGTERM)
            return
        except (psycopg.Error, PersistenceError, NeedsOperatorError) as error:
            if not away:
                logger.error("The database is away: %s", one_line(str(error)))
            away = True
            await asyncio.sleep(0.2)
