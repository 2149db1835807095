"""Having one of a team's agents do its part, and writing its receipt."""

import asyncio
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from adapters.prices import known_price
from adapters.teams.models import Bill, Models
from domain.costs import Spend
from domain.errors import HarmonicError, NeedsOperatorError, WorkFailedError
from domain.setup.scope import Scope
from domain.teams import texts
from domain.teams.bodies import Bodies
from domain.teams.run import Receipt, Run
from domain.text import one_line
from processes.teams.lanes import Lanes

Facts = dict[str, Any]
"""A receipt's fields so far. Those noted before a failure stay on it."""


@dataclass(frozen=True)
class Performers:
    lanes: Lanes
    models: Models
    bodies: Bodies

    async def perform(self, run: Run, name: str, scope: Scope) -> Receipt:
        agent, began = run.definition.agents[name], datetime.now(UTC)
        facts: Facts = {"status": "ok"}
        try:
            if agent.template is not None:
                facts["writes"] = texts.from_words(run, agent, texts.filled(run, agent))
            elif agent.work:
                await self._work(run, name, scope, facts)
            else:
                await self._think(run, name, scope, facts)
        except (HarmonicError, OSError) as error:
            facts |= {"status": "failed", "error": one_line(str(error), 2000)}
        return Receipt(agent=name, started_at=began, ended_at=datetime.now(UTC), **facts)

    async def _think(self, run: Run, name: str, scope: Scope, facts: Facts) -> None:
        agent, roster = run.definition.agents[name], await self.lanes.roster(scope)
        facts["model_requested"] = agent.preferences
        if (served := roster.serving(agent)) is None:
            raise NeedsOperatorError("No provider serves its model any more. Plan the team again to see why.")
        lane, _, model = served.partition("/")
        provider = roster.providers[lane]
        key = await self.lanes.key(provider.key)
        facts["model_served"], bill = served, Bill()
        try:
            async with self.lanes.seat(lane, provider.seats) as facts["lane_wait"], asyncio.timeout(agent.timeout):
                words = await self.models.ask(provider, key, model, texts.prompt(run, agent), agent.effort, bill)
        except TimeoutError:
            raise WorkFailedError(f"It ran past its limit of {agent.timeout:g} s.") from None
        finally:
            if bill.streams:
                facts["spend"] = Spend(lane, model, bill.tokens, await known_price(model))
        facts["writes"] = texts.from_words(run, agent, words)

    async def _work(self, run: Run, name: str, scope: Scope, facts: Facts) -> None:
        agent = run.definition.agents[name]
        outcome = await self.bodies.run(run.definition, name, run.environment, scope, texts.stdin(run, agent))
        facts |= {key: getattr(outcome, key) for key in ("confinement", "grants", "admitted", "refused")}
        if outcome.failure:
            raise WorkFailedError(outcome.failure)
        facts["writes"] = texts.from_object(run, agent, outcome.stdout)
        if outcome.refused:  # What it wrote to its fields rests on files that did not all land.
            del facts["writes"]
            raise WorkFailedError(f"{outcome.refused[0].path} changed while it worked. Run the team again.")
