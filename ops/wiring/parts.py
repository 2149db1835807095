"""What each feature's wiring builds on."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack
from dataclasses import dataclass

from adapters.store.database import Pool
from adapters.store.jobs import JobQueue
from adapters.store.log import EventLog
from ops.data_dir import DataDir
from processes.journal import Journal
from processes.managers import ProcessManager, Supervisor
from processes.surroundings import Surroundings
from projections.views import Views


@dataclass(frozen=True)
class Parts:
    data_dir: DataDir
    durable: Pool
    """For the few tables that the log cannot rebuild. Its commits wait for the disk."""
    log: EventLog
    jobs: JobQueue
    views: Views
    journal: Journal
    supervisor: Supervisor
    surroundings: Surroundings
    stack: AsyncExitStack
    managers: list[ProcessManager]
    """Started once every feature is wired, so that no intent is recorded before its job is known."""

    def keep(self, name: str, run: Callable[[], Awaitable[object]]) -> None:
        """Run until the service stops. Parts stop in the reverse of the order they started."""
        task = asyncio.create_task(self.supervisor.keep(name, run))

        async def stop() -> None:
            task.cancel()
            await asyncio.wait([task], timeout=15)

        self.stack.push_async_callback(stop)
