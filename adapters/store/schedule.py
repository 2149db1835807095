"""Scheduled Jobs: periodic work that an operator can list and run by hand."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import partial

from adapters.store.database import Pool
from adapters.store.jobs import JobQueue
from domain.errors import HarmonicError, unknown
from domain.text import one_line

logger = logging.getLogger(__name__)

# A run that changes something records that in the log. That it ran at all is not history.
_SCHEMA = """
CREATE TABLE IF NOT EXISTS scheduled_runs (
    name text PRIMARY KEY, at timestamptz NOT NULL, ok boolean NOT NULL, result text NOT NULL
)
"""


@dataclass(frozen=True)
class ScheduledJob:
    """`run` says in a sentence what it did."""

    name: str
    title: str
    cron: str
    run: Callable[[], Awaitable[str]]
    running: asyncio.Lock = field(default_factory=asyncio.Lock)


@dataclass(frozen=True)
class Standing:
    name: str
    title: str
    cron: str
    running: bool
    next_run: datetime
    last_run: datetime | None = None
    last_ok: bool | None = None
    last_result: str | None = None


class Schedule:
    def __init__(self, pool: Pool, queue: JobQueue) -> None:
        self._pool, self._queue = pool, queue
        self._jobs: dict[str, ScheduledJob] = {}

    @classmethod
    async def open(cls, pool: Pool, queue: JobQueue) -> "Schedule":
        async with pool.connection() as db:
            await db.execute(_SCHEMA)
        return cls(pool, queue)

    def add(self, job: ScheduledJob) -> None:
        self._jobs[job.name] = job
        self._queue.repeat(job.name, job.cron, partial(self.run, job.name))

    async def standings(self) -> dict[str, Standing]:
        async with self._pool.connection() as db:
            last = {name: rest for name, *rest in await (await db.execute("TABLE scheduled_runs")).fetchall()}
        return {
            name: Standing(
                name, job.title, job.cron, job.running.locked(), self._queue.next_run(name), *last.get(name, ())
            )
            for name, job in self._jobs.items()
        }

    async def run(self, name: str) -> Standing:
        """A failure is shown as the last result, and the next run tries again."""
        if not (job := self._jobs.get(name)):
            raise unknown("Scheduled Job", name, self._jobs, "`harmonic jobs list` shows them.")
        async with job.running:
            began = datetime.now(UTC)
            try:
                ok, result = True, await job.run()
            except Exception as error:
                logger.exception("%s failed", job.title)
                ok, result = False, one_line(str(error) if isinstance(error, HarmonicError) else repr(error))
            async with self._pool.connection() as db:
                await db.execute(
                    "INSERT INTO scheduled_runs VALUES (%s, %s, %s, %s) ON CONFLICT (name)"
                    " DO UPDATE SET at = excluded.at, ok = excluded.ok, result = excluded.result",
                    [name, began, ok, result],
                )
        return (await self.standings())[name]
