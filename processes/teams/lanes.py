"""Calling models for teams. Each provider is a lane, whose seats all runs share."""

import asyncio
import os
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from adapters.secrets import Secrets
from domain.setup.scope import Scope
from domain.teams.roster import Roster, providers


class Lanes:
    def __init__(self, secrets: Secrets) -> None:
        self._secrets = secrets
        self._seats: dict[tuple[str, int], asyncio.Semaphore] = {}

    async def roster(self, scope: Scope) -> Roster:
        stored = {secret.name for secret in await self._secrets.stored() if secret.workspace is None}
        wanted = (provider.key for provider in providers(scope).values() if provider.key)
        return Roster.of(scope, {key for key in wanted if key in stored or os.environ.get(key)})

    async def key(self, name: str | None) -> str | None:
        return name and (await self._secrets.get(name) or os.environ.get(name))

    @asynccontextmanager
    async def seat(self, lane: str, seats: int) -> AsyncIterator[float]:
        """Yields the seconds waited for it."""
        semaphore, began = self._seats.setdefault((lane, seats), asyncio.Semaphore(seats)), time.monotonic()
        queued = semaphore.locked()
        async with semaphore:
            yield round(time.monotonic() - began, 4) if queued else 0
