"""What an operator, a hook or the clock can ask of teams."""

import hmac
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from adapters.signing import InstanceKey
from adapters.store.jobs import Job
from domain.errors import InvalidError, NotFoundError
from domain.log import Origin
from domain.setup.scope import Scope
from domain.teams import judge, reading, running, team
from domain.teams.bodies import Bodies
from domain.teams.definition import Definition
from domain.teams.judge import Picture
from domain.teams.reading import Fault
from domain.teams.run import RUN
from domain.teams.team import TEAM, HooksRotated, ScheduleFired, Team, TeamRetired
from domain.text import counted
from processes.journal import Journal, Work
from processes.requests import Request
from processes.teams.lanes import Lanes
from projections import teams
from projections.views import Views


@dataclass(frozen=True)
class Plan:
    """It is clean if it has a picture."""

    source: str
    faults: list[Fault]
    definition: Definition | None = None
    picture: Picture | None = None
    environment: str | None = None


class Teams:
    def __init__(self, journal: Journal, views: Views, lanes: Lanes, bodies: Bodies, key: InstanceKey) -> None:
        self._journal, self.lanes, self._bodies, self._key = journal, lanes, bodies, key
        self._views = views
        self.schedule_job = Job("team-schedule", self._fire)

    async def plan(self, source: str, files: Mapping[str, str]) -> Plan:
        """The environment is prepared here, so that nothing that plans clean can be refused at deploy."""
        source = reading.tidy(source)
        definition, faults = reading.read(source)
        if definition:
            scope = Scope(await self._journal.setup())
            roster, known = await self.lanes.roster(scope), await self._journal.load(TEAM, definition.name)
            judged = [*judge.judge(definition, roster, known.memory, scope.setup, datetime.now(UTC))]
            judged += await self._bodies.judge(definition, scope)
            faults += reading.beyond(faults, judged)
            prepared = (
                None
                if faults
                else await self._bodies.prepare(definition, files, scope, await self._in_use(definition.name, known))
            )
            if isinstance(prepared, Fault):
                faults.append(prepared)
            elif not faults:
                return Plan(source, [], definition, judge.picture(definition, roster), prepared)
        return Plan(source, sorted((reading.located(fault, source) for fault in faults), key=lambda f: f.line or 0))

    async def deploy(self, request: Request, source: str, files: Mapping[str, str]) -> Plan:
        plan = await self.plan(source, files)
        if (definition := plan.definition) is None:
            raise InvalidError(
                f"The plan has {counted(len(plan.faults), 'fault')}. {' '.join(map(str, plan.faults[:20]))}"
            )

        async def unit(work: Work) -> None:
            deployed = await work.decide(TEAM, definition.name, team.deploy, plan.source, definition, plan.environment)
            self._order_next(work, deployed)

        await request.send(unit)
        return plan

    async def retire(self, request: Request, name: str) -> None:
        await self._change(request, name, TeamRetired())

    async def rotate_hooks(self, request: Request, name: str) -> None:
        await self._change(request, name, HooksRotated())

    async def start(self, request: Request, name: str, given: Mapping[str, Any], provenance: str) -> int:
        return await request.send(lambda work: start_run(work, name, given, provenance))

    async def answer(self, request: Request, run_id: int, agent: str | None, approved: bool, note: str) -> int:
        async def unit(work: Work) -> int:
            return (await work.decide(RUN, run_id, running.answer, agent, approved, note)).id

        return await request.send(unit)

    async def cancel(self, request: Request, run_id: int) -> int:
        async def unit(work: Work) -> int:
            return (await work.decide(RUN, run_id, running.end, "cancelled", "It was cancelled.", self._key)).id

        return await request.send(unit)

    def hook_token(self, known: Team, name: str, hook: str) -> str:
        """Derived from the instance's key, so that it is stored nowhere."""
        return self._key.derive(f"hook\0{name}\0{hook}\0{known.hook_epoch}").hex()[:40]

    async def admit_hook(self, name: str, hook: str, token: str) -> Definition:
        """A wrong team, hook or token all get the same refusal."""
        known = await self._journal.load(TEAM, name) if reading.is_team_name(name) else TEAM.initial
        assert known
        right = hmac.compare_digest(token.encode(errors="replace"), self.hook_token(known, name, hook).encode())
        if not (right and known.deployment and hook in known.deployment.definition.hooks):
            raise NotFoundError("There is no such hook.")
        return known.deployment.definition

    async def _in_use(self, name: str, known: Team) -> set[str | None]:
        async with self._views.read() as db:
            runs = [await self._journal.load(RUN, run_id) for run_id in await teams.unfinished(db, name)]
        return {one.environment for one in (known.deployment, *runs) if one}

    async def _change(self, request: Request, name: str, event: TeamRetired | HooksRotated) -> None:
        async def unit(work: Work) -> None:
            team.deployed(await work.load(TEAM, name), name)
            await work.record(TEAM, name, [event])

        await request.send(unit)

    def _order_next(self, work: Work, known: Team) -> None:
        if known.deployment and (schedule := known.deployment.definition.schedule):
            due = judge.next_firing(schedule, max(work.now, known.last_fired or work.now))
            name, number = known.deployment.definition.name, known.deployment.number
            work.order(self.schedule_job, not_before=due, name=name, deployment=number, due=due.isoformat())

    async def _fire(self, name: str, deployment: int, due: str, tries: int) -> None:
        """The firing and the next one's job commit together. Times missed while the service was down fire once."""

        async def unit(work: Work) -> None:
            known, at = await work.load(TEAM, name), datetime.fromisoformat(due)
            if (
                not known.deployment
                or known.deployment.number != deployment
                or (known.last_fired and known.last_fired >= at)
            ):
                return
            schedule = known.deployment.definition.schedule
            await start_run(work, name, schedule.input if schedule else {}, "schedule")
            self._order_next(work, await work.record(TEAM, name, [ScheduleFired(at)]))

        await self._journal.run(Origin("schedule"), unit)


async def start_run(work: Work, name: str, given: Mapping[str, Any], provenance: str) -> int:
    known = await work.load(TEAM, name) if reading.is_team_name(name) else TEAM.initial
    assert known
    number = await work.number(RUN)
    return (await work.record(RUN, number, running.start(number, known, name, given, provenance))).id
