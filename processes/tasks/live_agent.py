"""An agent at work for a Task, as implementer or Critic: its process, its key, its permissions and its bill."""

import asyncio
from collections.abc import Mapping
from pathlib import Path
from secrets import token_hex

from adapters.acp.agent import Agent
from adapters.prices import known_price
from domain.archive import PROMPT, TRANSCRIPT
from domain.costs import Spend
from domain.setup.settings import PERMISSIONS, Pair
from domain.tasks import events as e
from domain.tasks import guardrails
from domain.tasks.fold import TASK
from domain.tasks.steps import Order
from processes.journal import Work
from processes.tasks.desk import ORIGIN, Desk

_WRITING = ("edit", "delete", "move")


class LiveAgent:
    agent: Agent

    def __init__(self, desk: Desk, route: Pair, order: Order, critic: str | None = None) -> None:
        self._desk, self._route, self._order, self._critic = desk, route, order, critic
        self._key: str | None = None
        self._one_question = asyncio.Lock()
        self._unbilled_turn = False

    async def launch(self, cwd: Path, env: Mapping[str, str]) -> None:
        """From here on it must be closed."""
        _, scope = await self._desk.now()
        harness = scope.harness(self._route.harness)
        transcript = self._desk.folder.create(self._order.file(TRANSCRIPT))
        self.agent = await Agent.launch(harness, cwd, env, transcript, self._permit)

    async def open_session(self, resume: str | None = None) -> bool:
        """Whether `resume` was restored. A Critic gets none of Harmonic's tools."""
        _, scope = await self._desk.now()
        surroundings, tools = self._desk.surroundings, None
        if self._critic is None:
            self._key = surroundings.agent_keys.issue(self._desk.task_id)
            tools = f"{surroundings.url}/mcp", self._key
        # An agent that is told to ask for nothing could not be denied anything.
        unattended = set(scope[PERMISSIONS].values()) <= {"allow"}
        return await self.agent.open_session(self._route.model, resume=resume, tools=tools, unattended=unattended)

    def begin(self, order: Order, prompt: str) -> None:
        """File the prompt of a turn, and what the agent says from now on, under its step."""
        self._desk.folder.write(order.file(PROMPT), prompt)
        if order != self._order:
            self.agent.record_to(self._desk.folder.create(order.file(TRANSCRIPT)))
        self._order, self._unbilled_turn = order, True

    async def bill(self, *, turn_over: bool = False) -> bool:
        """Record the tokens used since last time. Returns whether there were any."""
        used, harness = self.agent.take_usage_by_model(), self._route.harness
        spends = [
            Spend(harness, model, tokens, await known_price(model), self._critic) for model, tokens in used.items()
        ]
        if turn_over and self._unbilled_turn and not spends:
            spends = [Spend(harness, self.agent.model, None, None, self._critic)]
        if not spends:
            return False
        self._unbilled_turn = False

        async def unit(work: Work) -> None:
            used = [e.TokensUsed(self._order.attempt, spend) for spend in spends]
            task = await work.record(TASK, self._desk.task_id, used)
            if task.parent:
                await work.record(TASK, task.parent, [e.EntrantSpent(spend) for spend in spends])
            await work.decide(TASK, task.id, guardrails.note_blind_spot, task.scope(await work.setup()))

        await self._desk.journal.run(ORIGIN, unit)
        return True

    def excuse_turn(self) -> None:
        """The provider turned the prompt away, so that no usage is no gap."""
        self._unbilled_turn = False

    async def close(self) -> None:
        if self._key:
            self._desk.surroundings.agent_keys.revoke(self._key)
        await self.agent.close()
        await self.agent.keep_own_log(self._desk.folder, self._order.file(""))
        await self.bill(turn_over=True)

    async def _permit(self, kind: str) -> bool:
        _, scope = await self._desk.now()
        rule = "deny" if self._critic and kind in _WRITING else scope[PERMISSIONS].get(kind, "allow")  # type: ignore[call-overload]
        async with self._one_question:
            if rule != "ask":
                await self._desk.record(e.PermissionAnswered(kind, rule == "allow"))
                return bool(rule == "allow")
            await self._desk.record(e.PermissionAsked(token_hex(4), kind))
            task = await self._desk.journal.until(
                TASK, self._desk.task_id, lambda task: not task.question or task.question.allowed is not None
            )
            return bool(task.question and task.question.allowed)
