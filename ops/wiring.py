"""The one place that puts the service together."""

import asyncio
from collections.abc import AsyncIterator, Coroutine
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from functools import partial
from hashlib import sha256
from secrets import token_hex
from typing import Any

from adapters.archive import Archive
from adapters.children import installed, sweep
from adapters.git.pool import Pools
from adapters.store import database
from adapters.store.application import Store
from adapters.store.jobs import JobQueue
from adapters.store.log import EventLog
from api.backend import Backend
from domain.errors import RefusedError
from domain.log import Origin
from domain.setup import commands
from domain.setup.state import INSTANCE, SETUP
from ops import postgres
from ops.data_dir import DataDir
from processes.journal import Journal
from processes.managers import ProcessManager, Supervisor
from processes.merging.merge_job import MergeJob
from processes.setup import SetupCommands
from processes.surroundings import Surroundings
from processes.tasks.attempt_job import AttemptJob
from processes.tasks.auto_runner import AutoRunner
from processes.tasks.commands import TaskCommands
from processes.tasks.diffs import Diffs
from processes.tasks.tidy_job import TidyJob
from projections import views
from projections.views import Views


@dataclass(frozen=True)
class Stores:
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
        yield Stores(log, jobs, read_models)


@asynccontextmanager
async def service(data_dir: DataDir, database_url: str | None) -> AsyncIterator[Backend]:
    """Everything but HTTP, running."""
    async with stores(data_dir, database_url) as opened, AsyncExitStack() as stack:
        journal, read_models, jobs = Journal(opened.log, opened.jobs), opened.views, opened.jobs
        supervisor = Supervisor(journal)
        mark = sha256(bytes(data_dir.path)).hexdigest()[:16]
        surroundings = Surroundings(mark, Archive(data_dir.archive), Pools(data_dir.worktrees))

        for job in (
            AttemptJob(journal, surroundings).job,
            TidyJob(journal, surroundings).job,
            MergeJob(journal, read_models, surroundings).job,
        ):
            journal.register(job)
        managers: list[ProcessManager] = [AutoRunner(journal, read_models, installed)]

        # They stop in the reverse of this order, so that each still has what it needs.
        start = partial(_in_background, stack)
        start(supervisor.keep("journal", journal.write))
        start(supervisor.keep("views", read_models.follow))
        await _pair(journal, data_dir)
        await sweep(mark)
        stack.push_async_callback(sweep, mark)
        start(supervisor.keep("effects", partial(jobs.work, "effects")))
        start(supervisor.keep("agents", partial(jobs.work, "agents")))
        for manager in managers:
            start(supervisor.manage(manager))

        yield Backend(
            log=opened.log,
            journal=journal,
            views=read_models,
            archive=surroundings.archive,
            supervisor=supervisor,
            setup=SetupCommands(surroundings),
            tasks=TaskCommands(surroundings),
            diffs=Diffs(surroundings),
        )


async def _pair(journal: Journal, data_dir: DataDir) -> None:
    """Task numbers start again in a new database, and would overwrite this directory's Archive."""
    ours, theirs = data_dir.instance_id, (await journal.setup()).instance_id
    if ours and ours != theirs:
        raise RefusedError(f"{data_dir.path} belongs to another database. Use that one, or a new --data-dir.")
    if not ours:
        founding = Origin("harmonic", correlation=token_hex(8))
        setup = await journal.run(founding, lambda work: work.decide(SETUP, INSTANCE, commands.found, token_hex(16)))
        data_dir.bind(str(setup.instance_id))


def _in_background(stack: AsyncExitStack, work: Coroutine[Any, Any, None]) -> None:
    task = asyncio.create_task(work)

    async def stop() -> None:
        task.cancel()
        await asyncio.wait([task], timeout=15)

    stack.push_async_callback(stop)
