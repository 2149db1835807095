"""Staying with an agent through one turn: passing on what the operator says, and minding the guardrails."""

import asyncio
from datetime import UTC, datetime

from adapters.acp.agent import Reply
from domain.errors import UnavailableError
from domain.log import Event
from domain.prompts import compose
from domain.setup.scope import Scope
from domain.tasks import events as e
from domain.tasks import guardrails
from domain.tasks.fold import TASK
from domain.tasks.state import Task
from domain.tasks.steps import Turn
from processes.tasks.desk import ORIGIN, Desk
from processes.tasks.live_agent import LiveAgent

_TICK_SECONDS = 0.5
_BILLING_SECONDS = 3
PAUSE_PATIENCE_SECONDS = 30
"""How long a turn may go on after a pause, if its agent cannot be told about it."""


class Attendant:
    def __init__(self, desk: Desk, live: LiveAgent) -> None:
        self._desk, self._live, self._agent = desk, live, live.agent
        self._clock = asyncio.get_running_loop().time
        self._offered: set[int | str] = set()
        self._told_to_pause = False
        self._interrupt_at: float | None = None
        self._billed_at = self._clock()

    async def attend(self, prompt: str) -> Reply | Event:
        """The agent's reply, or the event that stopped it."""
        turn = asyncio.create_task(self._agent.prompt(prompt))
        try:
            task, _ = await self._desk.now()
            while not await self._ended(turn, task):
                task, scope = await self._desk.now()
                await self._pass_on(task, scope)
                if not turn.done() and (stop := await self._guard(task, scope)):
                    return stop
            return turn.result()
        except UnavailableError:
            self._live.excuse_turn()
            raise
        finally:
            turn.cancel()

    async def _ended(self, turn: asyncio.Task[Reply], seen: Task) -> bool:
        news = asyncio.create_task(self._desk.journal.until(TASK, seen.id, lambda task: task is not seen))
        try:
            await asyncio.wait([turn, news], timeout=_TICK_SECONDS, return_when=asyncio.FIRST_COMPLETED)
        finally:
            news.cancel()
        return turn.done()

    async def _pass_on(self, task: Task, scope: Scope) -> None:
        for message in task.undelivered:
            if message.number not in self._offered:
                self._offered.add(message.number)
                if await self._agent.steer(compose.for_message(task, scope, message)):
                    await self._desk.record(e.MessageDelivered(message.number, mid_turn=True))
                elif message.kind == "loop":
                    self._agent.interrupt()  # A turn that goes in circles would never end for it.
        for letter in task.unread:
            if letter.id not in self._offered:
                self._offered.add(letter.id)
                if await self._agent.steer(compose.for_letter(task, scope, letter)):
                    await self._desk.delivered([letter])
        if not task.pausing:
            self._told_to_pause, self._interrupt_at = False, None
        elif not self._told_to_pause:
            self._told_to_pause = True
            if not await self._agent.steer(compose.for_pause(task, scope)):
                self._interrupt_at = self._clock() + PAUSE_PATIENCE_SECONDS
        elif self._interrupt_at and self._clock() > self._interrupt_at:
            self._interrupt_at = None
            self._agent.interrupt()

    async def _guard(self, task: Task, scope: Scope) -> Event | None:
        silent = self._clock() - self._agent.last_heard
        due = guardrails.watch(task, scope, datetime.now(UTC), silent, self._agent.repeats)
        if isinstance(due, e.LoopNoticed):
            self._agent.repeats = 0
            await self._desk.journal.run(ORIGIN, lambda work: work.decide(TASK, task.id, guardrails.nudge))
            return None
        if due or self._clock() - self._billed_at < _BILLING_SECONDS:
            return due
        self._billed_at = self._clock()
        await self._live.bill()
        return await self._desk.over_budget(Turn("resume"))
