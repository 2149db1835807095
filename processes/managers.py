"""Running process managers, and everything else that must go on for as long as the service does."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Protocol

from domain.log import Entry, Origin
from domain.text import one_line
from processes.journal import Journal, Unit, Work

logger = logging.getLogger(__name__)

_PAGE = 1000


class ProcessManager(Protocol):
    """Turns events into commands. It may read the views, and touches nothing outside."""

    name: str

    def wants(self, entry: Entry) -> bool: ...

    async def react(self, entries: list[Entry]) -> Unit[object] | None:
        """The commands that follow. They are committed together with the manager's position."""


@dataclass
class Health:
    name: str
    position: int | None = None
    error: str | None = None


class Supervisor:
    """One part failing is shown and tried again, and stops no other."""

    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self.health: dict[str, Health] = {}

    async def keep(self, name: str, run: Callable[[], Awaitable[object]]) -> None:
        health = self.health[name] = Health(name)
        loop, pause = asyncio.get_running_loop(), 0.1
        while True:
            began = loop.time()
            recovered = loop.call_later(5, setattr, health, "error", None)
            try:
                await run()
            except Exception as error:
                logger.exception("%s failed, and starts again", name)
                health.error = one_line(f"{type(error).__name__}: {error}")
            finally:
                recovered.cancel()
            if (task := asyncio.current_task()) and task.cancelling():
                raise asyncio.CancelledError
            pause = 0.1 if loop.time() - began > 60 else min(pause * 2, 5)
            await asyncio.sleep(pause)

    async def follow(self, manager: ProcessManager) -> None:
        log = self._journal.log
        position = saved = await log.position_of(manager.name)
        while True:
            self.health[manager.name].position = position
            await log.wait(position)
            page = await log.read(position, _PAGE)
            position = page[-1].position
            wanted = [entry for entry in page if manager.wants(entry)]
            commands = await manager.react(wanted) if wanted else None
            # Events that led to nothing lead to nothing again, so that position is saved only now and then.
            if commands or position - saved > _PAGE:
                origin = Origin(manager.name, cause=wanted[-1].position if wanted else None)
                await self._journal.run(origin, _with_position(commands, manager.name, position))
                saved = position


def _with_position(commands: Unit[object] | None, name: str, position: int) -> Unit[None]:
    async def unit(work: Work) -> None:
        if commands:
            await commands(work)
        work.staged.positions[name] = position

    return unit
