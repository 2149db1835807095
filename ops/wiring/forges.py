"""Wiring for forges."""

from adapters.forges.resolve import Connections
from adapters.hosted.logins import Logins
from adapters.secrets import Secrets
from ops.wiring.parts import Parts
from processes.forges.commands import Forges
from processes.forges.origin import BasePusher


async def wire(parts: Parts) -> Forges:
    connections = Connections(await Secrets.open(parts.durable, parts.data_dir.path / "secret.key"), Logins())
    parts.stack.push_async_callback(connections.close)
    forges = Forges(parts.journal, parts.surroundings, connections)
    pusher = BasePusher(parts.journal, parts.surroundings)
    parts.managers.append(pusher)
    for job in (*forges.jobs, pusher.job):
        parts.journal.register(job)
    return forges
