"""Teams: plans, deployments, runs, hooks and memory."""

from datetime import UTC, datetime
from urllib.parse import quote

import strawberry

from api.graphql.context import Connection, Info, Json, Key, connection, request
from api.graphql.setup import convert
from api.graphql.team_runs import TeamRun
from domain.setup.scope import Scope
from domain.setup.setting import stored
from domain.teams import judge, reading, team
from domain.teams.definition import json_schema
from domain.teams.roster import providers
from domain.teams.run import RUN
from domain.teams.team import TEAM
from processes.teams.commands import Plan
from projections import teams


@strawberry.type
class Fault:
    place: str
    line: int | None
    problem: str
    fix: str


@strawberry.type(description="Either faults, or how the team would run.")
class TeamPlan:
    ok: bool
    name: str | None
    faults: list[Fault]
    waves: list[list[str]] = strawberry.field(description="Who can start together.")
    landings: Json = strawberry.field(description="For each field: how writes land there, and whose.")
    models: Json = strawberry.field(description="The model that would serve each agent.")
    run_line: str | None

    @classmethod
    def of(cls, plan: Plan) -> "TeamPlan":
        known, picture = plan.definition, plan.picture
        faults = [Fault(place=f.place, line=f.line, problem=f.problem, fix=f.fix) for f in plan.faults]
        if not (known and picture):
            return cls(ok=False, name=None, faults=faults, waves=[], landings=Json({}), models=Json({}), run_line=None)
        landings = {
            field: {"landing": known.agents[writers[0]].landing, "writers": writers}
            for field, writers in picture.landings.items()
            if writers
        }
        needed = "".join(f' -i "{name}=…"' for name, declared in known.input.items() if declared.needed)
        return cls(
            ok=True,
            name=known.name,
            faults=[],
            waves=[list(wave) for wave in picture.waves],
            landings=Json(stored(landings)),
            models=Json(picture.models),
            run_line=f"harmonic team run {known.name}{needed}",
        )


@strawberry.type(description="What one run added to, or put in place of, a field of memory.")
class MemoryFold:
    run: int
    at: datetime
    field: str
    fold: str
    value: Json | None
    hash: str

    @classmethod
    def of(cls, row: teams.FoldRow) -> "MemoryFold":
        one = row.event.folded
        return cls(run=one.run, at=row.at, field=one.field, fold=one.fold, value=Json(one.value), hash=row.event.hash)


@strawberry.type
class Team:
    name: str
    description: str
    deployment: int
    source: str
    definition: Json
    memory: Json
    next_run_at: datetime | None

    @classmethod
    async def named(cls, info: Info, name: str) -> "Team":
        known = await _known(info, name)
        deployment = team.deployed(known, name)
        schedule = deployment.definition.schedule
        return cls(
            name=name,
            description=deployment.definition.description,
            deployment=deployment.number,
            source=deployment.source,
            definition=Json(stored(deployment.definition)),
            memory=Json({field: held.value for field, held in known.memory.items()}),
            next_run_at=judge.next_firing(schedule, datetime.now(UTC)) if schedule else None,
        )

    @strawberry.field(description="Newest first.")
    async def folds(self, info: Info, first: int = 100, after: str | None = None) -> Connection[MemoryFold]:
        async with info.context.backend.views.read() as db:
            return connection(await teams.folds(db, self.name, first, after), after, MemoryFold.of)


@strawberry.type(description="A model provider for teams.")
class Lane:
    name: str
    seats: int
    models: list[str]
    usable: bool = strawberry.field(description="False while its key is missing.")


@strawberry.type(description="Its URL is a credential.")
class TeamHook:
    name: str
    url: str


async def _known(info: Info, name: str) -> team.Team:
    known = await info.context.backend.journal.load(TEAM, name if reading.is_team_name(name) else "-")
    team.deployed(known, name)
    return known


async def _run(info: Info, run_id: int, *, wait: bool = False) -> TeamRun:
    journal = info.context.backend.journal
    run = await journal.until(RUN, run_id, lambda run: not wait or run.status != "running")
    return TeamRun.of(run, await journal.setup())


def _files(given: Json | None) -> dict[str, str]:
    return convert("list of files", given or {}, dict[str, str])


@strawberry.type
class Query:
    @strawberry.field
    async def teams(self, info: Info) -> list[Team]:
        async with info.context.backend.views.read() as db:
            names = await teams.deployed(db)
        return [await Team.named(info, name) for name in names]

    @strawberry.field
    async def team(self, info: Info, name: str) -> Team:
        return await Team.named(info, name)

    @strawberry.field(description="To `wait` is to answer once it has ended, or waits at a gate.")
    async def team_run(self, info: Info, id: int, wait: bool = False) -> TeamRun:
        return await _run(info, id, wait=wait)

    @strawberry.field(description="Newest first. `waiting` keeps those that wait at a gate.")
    async def team_runs(
        self, info: Info, team: str | None = None, waiting: bool = False, first: int = 20, after: str | None = None
    ) -> Connection[TeamRun]:
        async with info.context.backend.views.read() as db:
            ids = await teams.runs(db, team and team.replace("\0", ""), first, after, waiting=waiting)
        runs = {run_id: await _run(info, run_id) for _, run_id in ids.edges}
        return connection(ids, after, runs.__getitem__)

    @strawberry.field(description="The roster.")
    async def lanes(self, info: Info) -> list[Lane]:
        scope = Scope(await info.context.backend.journal.setup())
        usable = (await info.context.backend.teams.lanes.roster(scope)).providers
        return [
            Lane(name=n, seats=p.seats, models=list(p.models), usable=n in usable) for n, p in providers(scope).items()
        ]

    @strawberry.field(description="The JSON Schema of a team file.")
    def team_schema(self) -> Json:
        return Json(json_schema())


@strawberry.type
class Mutation:
    @strawberry.mutation(
        description="Judge a team file, and run its environment's setup. `files` lie beside it, by name."
    )
    async def plan_team(self, info: Info, source: str, files: Json | None = None) -> TeamPlan:
        request(info, None)
        return TeamPlan.of(await info.context.backend.teams.plan(source, _files(files)))

    @strawberry.mutation(
        description="Plan a team file and, if that is clean, make it the one that runs under its name."
    )
    async def deploy_team(
        self, info: Info, source: str, files: Json | None = None, idempotency_key: Key = None
    ) -> TeamPlan:
        return TeamPlan.of(
            await info.context.backend.teams.deploy(request(info, idempotency_key), source, _files(files))
        )

    @strawberry.mutation(description="Start no more runs of a team. Its memory stays.")
    async def retire_team(self, info: Info, name: str, idempotency_key: Key = None) -> bool:
        await _known(info, name)
        await info.context.backend.teams.retire(request(info, idempotency_key), name)
        return True

    @strawberry.mutation(description="To `wait` is to answer once the run has ended, or waits at a gate.")
    async def run_team(
        self, info: Info, name: str, input: Json | None = None, wait: bool = False, idempotency_key: Key = None
    ) -> TeamRun:
        sent, given = request(info, idempotency_key), convert("input", input or {}, dict)
        return await _run(info, await info.context.backend.teams.start(sent, name, given, sent.actor), wait=wait)

    @strawberry.mutation(description="The note goes to the gate's field, where it steers the agents that follow.")
    async def answer_gate(
        self, info: Info, run: int, approve: bool, note: str = "", agent: str | None = None, idempotency_key: Key = None
    ) -> TeamRun:
        sent = request(info, idempotency_key)
        return await _run(info, await info.context.backend.teams.answer(sent, run, agent, approve, note))

    @strawberry.mutation
    async def cancel_team_run(self, info: Info, id: int, idempotency_key: Key = None) -> TeamRun:
        return await _run(info, await info.context.backend.teams.cancel(request(info, idempotency_key), id))

    @strawberry.mutation(description="A team's hook URLs. As they start runs, a read-only key cannot have them.")
    async def reveal_hooks(self, info: Info, name: str, rotate: bool = False) -> list[TeamHook]:
        sent, commands = request(info, None), info.context.backend.teams
        await _known(info, name)
        if rotate:
            await commands.rotate_hooks(sent, name)
        known = await _known(info, name)
        return [
            TeamHook(
                name=hook,
                url=f"{info.context.base_url}/hooks/{name}/{quote(hook)}/{commands.hook_token(known, name, hook)}",
            )
            for hook in team.deployed(known, name).definition.hooks
        ]
