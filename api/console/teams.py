"""Teams: the list, the builder, a team and its memory, and a run and its contention."""

import json
import tomllib
from datetime import UTC, datetime
from typing import Any

import msgspec
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import BaseRoute

from api.backend import Backend
from api.console.asking import ask
from api.console.render import page, render
from domain.errors import RefusedError, unknown
from domain.teams.definition import Definition
from processes.teams.recipes import recipes

_COST = "cost { dollars complete gaps tokens { total } }"
_RUNS = f"nodes {{ id team status provenance startedAt endedAt {_COST} }} pageInfo {{ hasNextPage endCursor }}"
_TEAM = "name description deployment source definition nextRunAt"
_RUN = f"""query($id: Int!) {{ run: teamRun(id: $id) {{
    id team description deployment status reason provenance input state startedAt endedAt seal tasks {_COST}
    asks {{ agent text }} unsettled {{ agent waitsFor }} contention {{ field landing writers applied retried }}
    votes {{ row tally decided dissent abstentions hash }}
    receipts {{
        agent status error startedAt endedAt writes retried modelRequested modelServed laneWait confinement grants
        admitted refused hash {_COST}
    }}
}} }}"""


def routes(backend: Backend) -> list[BaseRoute]:
    views = {
        "/teams": _list,
        "/teams/_builder": _builder,  # No team's name starts with an underscore.
        "/teams/runs/{id:int}": _run,
        "/teams/runs/{id:int}/contention": _contention,
        "/teams/{name}": _team,
        "/teams/{name}/memory": _memory,
    }
    return [page(backend, path, view) for path, view in views.items()]


async def _list(backend: Backend, request: Request) -> Response:
    query = f"query($after: String) {{ teams {{ name description nextRunAt }} teamRuns(after: $after) {{ {_RUNS} }} }}"
    found = await ask(backend, query, after=request.query_params.get("after"))
    return await render(backend, request, "teams/list.html", recipes=map(tomllib.loads, recipes().values()), **found)


async def _builder(backend: Backend, request: Request) -> Response:
    source = ""
    if name := request.query_params.get("team"):
        team = (await ask(backend, f"query($name: String!) {{ team(name: $name) {{ {_TEAM} }} }}", name=name))["team"]
        if not _editable(msgspec.convert(team["definition"], Definition)):
            raise RefusedError(f"{name} may rest on files beside its team file. Change it with `harmonic team deploy`.")
        source = team["source"]
    elif recipe := request.query_params.get("recipe"):
        if recipe not in (known := recipes()):
            raise unknown("recipe", recipe[:80], known, f"Choose one of {', '.join(known)}.")
        source = known[recipe]
    found = await ask(backend, "{ lanes { name models usable } }")
    return await render(backend, request, "teams/builder.html", start=json.dumps(tomllib.loads(source)), **found)


def _editable(team: Definition) -> bool:
    """The builder cannot send the scripts that a command names, so a deploy from it would drop them."""
    return not (team.environment or any(agent.work for agent in team.agents.values()))


async def _team(backend: Backend, request: Request) -> Response:
    query = f"""query($name: String!, $after: String) {{
        team(name: $name) {{ {_TEAM} }} teamRuns(team: $name, after: $after) {{ {_RUNS} }}
    }}"""
    found = await ask(backend, query, name=request.path_params["name"], after=request.query_params.get("after"))
    declared = msgspec.convert(found["team"]["definition"], Definition)
    return await render(backend, request, "teams/team.html", declared=declared, editable=_editable(declared), **found)


async def _memory(backend: Backend, request: Request) -> Response:
    query = """query($name: String!, $after: String) { team(name: $name) {
        name description memory
        folds(first: 50, after: $after) { nodes { run at field fold value hash } pageInfo { hasNextPage endCursor } }
    } }"""
    found = await ask(backend, query, name=request.path_params["name"], after=request.query_params.get("after"))
    return await render(backend, request, "teams/memory.html", **found)


async def _run(backend: Backend, request: Request) -> Response:
    found = await ask(backend, _RUN, id=request.path_params["id"])
    return await render(backend, request, "teams/run.html", **found, **_waterfall(found["run"]))


async def _contention(backend: Backend, request: Request) -> Response:
    found = await ask(backend, _RUN, id=request.path_params["id"])
    return await render(backend, request, "teams/contention.html", **found)


def _waterfall(run: dict[str, Any]) -> dict[str, Any]:
    """Each bar's times are seconds from the run's start."""
    began = datetime.fromisoformat(run["startedAt"])

    def since(moment: str | None) -> float:
        return max(((datetime.fromisoformat(moment) if moment else datetime.now(UTC)) - began).total_seconds(), 0)

    bars = [one | {"start": since(one["startedAt"]), "end": since(one["endedAt"])} for one in run["receipts"]]
    span = max(since(run["endedAt"]), *(bar["end"] for bar in bars), 0.001)
    return {"bars": sorted(bars, key=lambda bar: bar["start"]), "span": span}
