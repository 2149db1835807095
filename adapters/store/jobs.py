"""The job queue: Procrastinate, in the log's own database."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any, Literal

import procrastinate
from procrastinate import jobs, manager

from adapters.store.application import Rider
from adapters.store.database import Pool

logger = logging.getLogger(__name__)

Queue = Literal["agents", "effects"]
_CONCURRENCY = 10_000
"""Jobs are coroutines, and the domain decides how many may work. This only has to stay out of the way."""


@dataclass(frozen=True)
class Job:
    """`run` must be safe to repeat. It is told how often it has been tried, as `tries`, beside its arguments.

    It returns None when it is finished, or the seconds after which to run it again. If it raises, or the
    service stops, it also runs again.
    """

    name: str
    run: Callable[..., Awaitable[float | None]]
    queue: Queue = "effects"


@dataclass(frozen=True)
class JobOrder:
    job: Job
    arguments: dict[str, Any]
    not_before: datetime | None = None


class JobQueue:
    def __init__(self, pool: Pool) -> None:
        self._pool = pool
        self._app = procrastinate.App(connector=procrastinate.PsycopgConnector())
        self._app.job_manager = _Manager(self._app.connector)
        self._inside_transactions = manager.JobManager(procrastinate.SyncPsycopgConnector())

    async def open(self) -> None:
        await self._app.open_async(self._pool)
        if not await self._app.job_manager.check_connection_async():
            await self._app.schema_manager.apply_schema_async()

    def register(self, job: Job) -> None:
        async def run(context: procrastinate.JobContext, /, **arguments: Any) -> None:
            try:
                delay = await job.run(tries=context.job.attempts, **arguments)
            except Exception:
                logger.exception("The job %s failed, and will run again", context.job.call_string)
                raise
            if delay is not None:
                raise _LaterError(delay)

        self._app.task(name=job.name, queue=job.queue, pass_context=True, retry=_Always())(run)

    def repeat(self, name: str, cron: str, run: Callable[[], Awaitable[object]]) -> None:
        """Run at the times that `cron` names, in UTC. However many workers there are, one of them does."""

        async def tick(timestamp: int) -> None:
            await run()

        task = self._app.task(name=name, queue="effects", retry=_Always())(tick)
        self._app.periodic(cron=cron)(task)

    def next_run(self, name: str) -> datetime:
        times = self._app.periodic_registry.periodic_tasks[name, ""].croniter
        return datetime.fromtimestamp(times.get_next(float, start_time=datetime.now(UTC).timestamp()), UTC)

    def rider(self, orders: Sequence[JobOrder]) -> Rider:
        """Enqueue inside the transaction that records why."""
        rows = [
            jobs.Job(
                queue=order.job.queue,
                task_name=order.job.name,
                task_kwargs=order.arguments,
                scheduled_at=order.not_before,
                lock=None,
                queueing_lock=None,
            )
            for order in orders
        ]
        return lambda connection: self._inside_transactions.batch_defer_jobs(rows, connection=connection)

    async def work(self, queue: Queue) -> None:
        """Run one queue's jobs, first taking back those that were running when this service last stopped."""
        for job in await self._app.job_manager.list_jobs_async(queue=queue, status="doing"):
            await self._app.job_manager.retry_job(job)
        await self._app.run_worker_async(
            queues=[queue],
            name=queue,
            concurrency=_CONCURRENCY,
            fetch_job_polling_interval=1,
            shutdown_graceful_timeout=0,
            delete_jobs="successful",
            install_signal_handlers=False,
        )


class _LaterError(Exception):
    def __init__(self, delay: float) -> None:
        self.delay = delay


class _Always(procrastinate.BaseRetryStrategy):
    def get_retry_decision(self, *, exception: BaseException, job: jobs.Job) -> procrastinate.RetryDecision:
        if isinstance(exception, asyncio.CancelledError):
            return procrastinate.RetryDecision()
        delay = exception.delay if isinstance(exception, _LaterError) else 2 ** min(job.attempts, 6)
        return procrastinate.RetryDecision(retry_at=datetime.now(UTC) + timedelta(seconds=delay))


class _Manager(manager.JobManager):
    """Procrastinate 3.10's worker forgets a notification that arrives during an empty fetch, which leaves
    the new job waiting for the next poll. So fetch again when one did."""

    _notifications = 0

    async def listen_for_jobs(
        self, *, on_notification: manager.NotificationCallback, queues: Iterable[str] | None = None
    ) -> None:
        async def counted(*, channel: str, notification: jobs.Notification) -> None:
            self._notifications += 1
            await on_notification(channel=channel, notification=notification)

        await super().listen_for_jobs(on_notification=counted, queues=queues)

    async def fetch_job(self, queues: Iterable[str] | None, worker_id: int) -> jobs.Job | None:
        while True:
            seen = self._notifications
            job = await super().fetch_job(queues, worker_id)
            if job or seen == self._notifications:
                return job
