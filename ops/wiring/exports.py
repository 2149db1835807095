"""Wiring for Exports, retention and Scheduled Jobs."""

from concurrent.futures import Executor, ThreadPoolExecutor

from adapters.signing import InstanceKey
from adapters.store.schedule import Schedule
from ops.wiring.parts import Parts
from processes.exports.auto_exporter import AutoExporter
from processes.exports.builder import Builder
from processes.exports.commands import Exports
from processes.exports.destinations import Destinations
from processes.exports.export_job import ExportJob
from processes.exports.retention import Retention


async def wire(parts: Parts) -> Exports:
    def threads(count: int) -> Executor:
        pool = ThreadPoolExecutor(count, thread_name_prefix="exports")
        parts.stack.callback(pool.shutdown, wait=False, cancel_futures=True)
        return pool

    journal, vault, signer = parts.journal, parts.surroundings.vault, InstanceKey.open(parts.data_dir.path)
    outbox = parts.data_dir.path / "outbox"
    outbox.mkdir(mode=0o700, exist_ok=True)
    builder = Builder(journal, parts.views, parts.surroundings, vault, signer, threads(2))
    destinations = Destinations(vault.secrets, {"directory": threads(2), "s3": threads(2)})
    journal.register(ExportJob(journal, builder, destinations, outbox).job)
    parts.managers.append(AutoExporter(journal))

    retention = Retention(journal, parts.views, parts.surroundings)
    schedule = await Schedule.open(parts.durable, parts.jobs)
    journal.register(retention.job)
    schedule.add(retention.scheduled)
    return Exports(journal, builder, destinations, outbox, vault, schedule)
