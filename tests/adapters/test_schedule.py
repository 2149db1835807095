import asyncio

from adapters.store.schedule import Schedule, ScheduledJob
from domain.errors import NeedsOperatorError
from ops.data_dir import DataDir
from ops.wiring.stores import stores
from tests.support.waiting import PATIENCE

EVERY_SECOND = "* * * * * *"


def test_a_scheduled_job_runs_unasked_and_a_failure_is_shown_until_the_next_run(tmp_path):
    async def watch():
        async with stores(DataDir(tmp_path / "data"), None) as opened:
            schedule, seen = await Schedule.open(opened.durable, opened.jobs), asyncio.Queue()

            async def run():
                before = (await schedule.standings())["tick"]
                seen.put_nowait((before.last_ok, before.last_result))
                if before.last_run is None:
                    raise NeedsOperatorError("Not yet.")
                return "Ticked."

            schedule.add(ScheduledJob("tick", "Tick", EVERY_SECOND, run))
            worker = asyncio.create_task(opened.jobs.work("effects"))
            try:
                return [await asyncio.wait_for(seen.get(), PATIENCE) for _ in range(3)]
            finally:
                worker.cancel()
                await asyncio.wait([worker])

    assert asyncio.run(watch()) == [(None, None), (False, "Not yet."), (True, "Ticked.")]
