"""What jobs act on, and the locks that keep them out of each other's way."""

import asyncio
from collections.abc import Hashable
from dataclasses import dataclass, field
from weakref import WeakValueDictionary

from adapters.archive import Archive
from adapters.git.pool import Pools
from adapters.git.repository import Repositories, Repository
from adapters.ports import Ports
from adapters.trackers.resolve import Trackers
from domain.setup.scope import Scope
from domain.setup.settings import GIT_TIMEOUT
from domain.trackers.port import Resolved
from processes.agent_keys import AgentKeys
from processes.exports.vault import Vault


@dataclass
class Surroundings:
    instance: str
    """Starts the mark of every process that this service must not leave running."""
    url: str
    archive: Archive
    pools: Pools
    trackers: Trackers
    vault: Vault
    repositories: Repositories = field(default_factory=Repositories)
    agent_keys: AgentKeys = field(default_factory=AgentKeys)
    ports: Ports = field(default_factory=Ports)
    _locks: WeakValueDictionary[Hashable, asyncio.Lock] = field(default_factory=WeakValueDictionary)

    def mark(self, owner: str) -> str:
        return f"{self.instance}/{owner}/"

    def lock(self, *subject: Hashable) -> asyncio.Lock:
        return self._locks.setdefault(subject, asyncio.Lock())

    async def repository(self, scope: Scope, **env: str) -> Repository:
        return (await self.repositories.at(scope.workspace.path)).using(scope[GIT_TIMEOUT], **env)

    async def tracker(self, scope: Scope) -> Resolved:
        return await self.trackers.of(scope, await self.repository(scope))
