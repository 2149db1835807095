"""Opening the data directory and the database."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass

from adapters.store import database
from adapters.store.application import Store
from adapters.store.jobs import JobQueue
from adapters.store.log import EventLog
from domain.errors import RefusedError
from ops import postgres
from ops.data_dir import DataDir
from projections import views
from projections.views import Views


@dataclass(frozen=True)
class Stores:
    durable: database.Pool
    log: EventLog
    jobs: JobQueue
    views: Views


@asynccontextmanager
async def stores(data_dir: DataDir, database_url: str | None) -> AsyncIterator[Stores]:
    """The data directory and the database, held against any other service. Nothing runs yet."""
    async with AsyncExitStack() as stack:
        data_dir.inspect()
        if database_url:  # Reached first, so that a wrong URL leaves nothing behind.
            conninfo = database.conninfo_for(database_url)
            await stack.enter_async_context(database.claim(conninfo))
        stack.enter_context(data_dir.hold())
        if not database_url:
            if data_dir.instance_id and not data_dir.postgres.exists():
                raise RefusedError(f"{data_dir.path} has its log in another database. Give its --database-url.")
            conninfo = database.conninfo_for(await stack.enter_async_context(postgres.embedded(data_dir)))
            await stack.enter_async_context(database.claim(conninfo))
        store = Store(conninfo)
        stack.callback(store.close)
        log = EventLog(store)
        jobs = JobQueue(await stack.enter_async_context(database.pool(conninfo, database.SCHEMA, size=4)))
        read_models = Views(await stack.enter_async_context(database.pool(conninfo, views.SCHEMA, size=8)), log)
        await jobs.open()
        await read_models.open()
        durable = await stack.enter_async_context(database.pool(conninfo, database.SCHEMA, size=2, durable=True))
        yield Stores(durable, log, jobs, read_models)
