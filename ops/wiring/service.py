"""The running service."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from functools import partial
from hashlib import sha256
from secrets import token_hex

from adapters.archive import Archive
from adapters.children import installed, swept
from adapters.git.pool import Pools
from adapters.trackers.resolve import Trackers
from api.backend import Backend
from domain.errors import RefusedError
from domain.log import Origin
from domain.setup import commands
from domain.setup.state import INSTANCE, SETUP
from ops.data_dir import DataDir
from ops.wiring import audit, conversations, credentials, doctor, exports, forges, notifications, teams
from ops.wiring.parts import Parts
from ops.wiring.stores import stores
from ops.wiring.vault import open_vault
from processes.journal import Journal
from processes.managers import Supervisor
from processes.merging.merge_job import MergeJob
from processes.setup import SetupCommands
from processes.surroundings import Surroundings
from processes.tasks.attempt_job import AttemptJob
from processes.tasks.auto_runner import AutoRunner
from processes.tasks.commands import TaskCommands
from processes.tasks.contests import Contests
from processes.tasks.diffs import Diffs
from processes.tasks.epics import Muster
from processes.tasks.suspensions import LiftJob
from processes.tasks.tidy_job import TidyJob
from processes.trackers.mirror import Mirror
from processes.trackers.write_back import WriteBack


@asynccontextmanager
async def service(data_dir: DataDir, database_url: str | None, url: str) -> AsyncIterator[Backend]:
    """Everything but HTTP, running. `url` is where HTTP will answer."""
    async with stores(data_dir, database_url) as opened, AsyncExitStack() as stack:
        journal, views, jobs = Journal(opened.log, opened.jobs), opened.views, opened.jobs
        supervisor, mark = Supervisor(journal), sha256(bytes(data_dir.path)).hexdigest()[:16]
        vault = await open_vault(data_dir, opened.durable)
        trackers = Trackers(vault.secrets)
        stack.push_async_callback(trackers.close)
        surroundings = Surroundings(mark, url, Archive(data_dir.archive), Pools(data_dir.worktrees), trackers, vault)
        parts = Parts(data_dir, opened.durable, opened.log, jobs, views, journal, supervisor, surroundings, stack, [])

        parts.keep("journal", journal.write)
        parts.keep("views", views.follow)
        await _pair(journal, data_dir)
        await stack.enter_async_context(swept(mark))

        _wire_tasks(parts)
        backend = Backend(
            log=opened.log,
            journal=journal,
            views=views,
            archive=surroundings.archive,
            supervisor=supervisor,
            agent_keys=surroundings.agent_keys,
            setup=SetupCommands(surroundings),
            tasks=TaskCommands(surroundings),
            diffs=Diffs(surroundings),
            audit=await audit.wire(parts),
            credentials=await credentials.wire(parts),
            doctor=await doctor.wire(parts),
            exports=await exports.wire(parts),
            mirror=_wire_trackers(parts),
            conversations=await conversations.wire(parts),
            teams=await teams.wire(parts),
            forges=await forges.wire(parts),
            notifications=await notifications.wire(parts),
        )

        parts.keep("effects", partial(jobs.work, "effects"))
        parts.keep("agents", partial(jobs.work, "agents"))
        for manager in parts.managers:
            parts.keep(manager.name, partial(supervisor.follow, manager))
        yield backend


def _wire_tasks(parts: Parts) -> None:
    journal, views, surroundings = parts.journal, parts.views, parts.surroundings
    journal.register(AttemptJob(journal, views, surroundings).job)
    journal.register(LiftJob(journal).job)
    journal.register(TidyJob(journal, surroundings).job)
    journal.register(MergeJob(journal, views, surroundings).job)
    parts.managers.extend([AutoRunner(journal, views, installed), Contests(journal), Muster(journal, views)])


def _wire_trackers(parts: Parts) -> Mirror:
    mirror, write_back = (
        Mirror(parts.journal, parts.views, parts.surroundings),
        WriteBack(parts.journal, parts.surroundings),
    )
    parts.journal.register(mirror.job)
    parts.journal.register(write_back.job)
    parts.managers.extend([mirror, write_back])
    return mirror


async def _pair(journal: Journal, data_dir: DataDir) -> None:
    """Task numbers start again in a new database, and would overwrite this directory's Archive."""
    ours, theirs = data_dir.instance_id, (await journal.setup()).instance_id
    if ours and ours != theirs:
        raise RefusedError(f"{data_dir.path} belongs to another database. Use that one, or a new --data-dir.")
    if not ours:
        founding = Origin("harmonic", correlation=token_hex(8))
        setup = await journal.run(founding, lambda work: work.decide(SETUP, INSTANCE, commands.found, token_hex(16)))
        data_dir.bind(str(setup.instance_id))
