"""The board: its lanes, one state at length, and the first steps on an empty one."""

from dataclasses import dataclass
from typing import Any, NamedTuple, get_args

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import BaseRoute

from api.backend import Backend
from api.console.cards import NEEDS_A_PERSON, Card
from api.console.render import fragment, page, render, workspace_of
from api.events import whole_number
from api.graphql.board import around_at
from domain.errors import HarmonicError, unknown
from domain.log import within
from domain.setup.scope import Scope
from domain.setup.settings import CHECKS, Priority
from domain.tasks.state import State
from domain.trackers.polling import POLLING
from projections import columns, past, tasks, tickets
from projections.columns import Selection

_IN_A_LANE = 25
_ON_A_PAGE = 100
_EPICS_TO_JOIN = 50
_MOVING = (State.WORKING, State.MERGING)
"""More of these are read, as any of them may turn out to need a person."""


class _Layout(NamedTuple):
    name: str
    title: str
    states: tuple[State, ...]
    when_empty: str


_LANES = (
    _Layout("needs", "Needs you", NEEDS_A_PERSON, "Nothing needs you."),
    _Layout("draft", "Drafts", (State.DRAFT,), "A draft waits here until you queue it."),
    _Layout("ready", "Ready", (State.READY,), "Tasks wait here for a slot, or for their blockers."),
    _Layout("working", "In progress", (*_MOVING, State.PAUSED), "No agent is at work."),
    _Layout("done", "Done", (State.DONE,), "Merged work ends up here."),
)


@dataclass
class Lane:
    layout: _Layout
    cards: list[Card]
    count: int
    more: dict[State, int]
    """The states that have Tasks beyond these cards, each with its whole count."""


def routes(backend: Backend) -> list[BaseRoute]:
    return [page(backend, "/", _page), page(backend, "/board", _lanes_alone)]


async def _page(backend: Backend, request: Request) -> Response:
    shown = await _selection(backend, request)
    view = await _view(backend, request, shown)
    scope = Scope(shown.setup, shown.workspace)
    fresh = not (any(view["counts"].values()) or shown.filtered) and shown.as_of is None
    async with backend.views.read() as db:
        epics = await tasks.by_id(db, await tickets.epics(db, shown.workspace, None, _EPICS_TO_JOIN))
    polled = {
        name: await backend.journal.load(POLLING, name)
        for name in shown.setup.workspaces
        if shown.workspace in (None, name)
    }
    view |= {
        "harnesses": scope.harnesses,
        "first_run": _first_run(backend, shown) if fresh else None,
        "epics": [epic for epic in epics.values() if not epic.finished],
        "poll_problems": {name: polling.problem for name, polling in polled.items() if polling.problem},
    }
    return await render(backend, request, "board.html", **view)


async def _lanes_alone(backend: Backend, request: Request) -> Response:
    return await fragment("lanes.html", **await _view(backend, request, await _selection(backend, request)))


async def _selection(backend: Backend, request: Request) -> Selection:
    asked = request.query_params
    as_of = within(backend.log, whole_number("A position", asked["asOf"])) if asked.get("asOf") else None
    setup = await backend.journal.setup() if as_of is None else await past.setup(backend.log, as_of)
    if (priority := asked.get("priority")) and priority not in get_args(Priority):
        raise unknown("priority", priority, get_args(Priority), "Choose high, normal or low.")
    return Selection(setup, workspace_of(request), as_of, asked.get("search"), asked.get("harness"), priority)


async def _view(backend: Backend, request: Request, shown: Selection) -> dict[str, Any]:
    only, after = request.query_params.get("state"), request.query_params.get("after")
    if only and only not in list(State):
        raise unknown("state", only, State, f"Choose one of {', '.join(State)}.")
    sizes = {state: _ON_A_PAGE if state in _MOVING else _IN_A_LANE for lane in _LANES for state in lane.states}
    async with backend.views.read() as db:
        counts = await columns.counts(db, shown)
        slices = {
            state: await columns.column(db, backend.log, shown, state, size, after if only else None)
            for state, size in ({State(only): _ON_A_PAGE} if only else sizes).items()
            if counts[state]
        }
        known = {task.id: task for found in slices.values() for _, task in found.edges}
        around = await around_at(db, known.values(), shown.as_of)
    cards = [Card.of(task, shown.setup, around) for task in known.values()]
    more = {state: found.edges[-1][0] for state, found in slices.items() if found.more}
    filters = {"workspace": shown.workspace, "search": shown.search, "harness": shown.harness}
    return {
        "shown": shown,
        "filters": filters | {"priority": shown.priority, "asOf": shown.as_of},
        "counts": counts,
        "only": only,
        "cards": cards,
        "next_page": more.get(State(only)) if only else None,
        "lanes": [_lane(layout, cards, counts, set(more)) for layout in _LANES],
    }


def _lane(layout: _Layout, cards: list[Card], counts: dict[State, int], cut_short: set[State]) -> Lane:
    by_state = [card for card in cards if card.task.state in layout.states]
    if layout.name == "needs":
        own = [card for card in cards if card.needs_you]
    else:
        own = [card for card in by_state if not card.needs_you]
    count = sum(counts[state] for state in layout.states) + len(own) - len(by_state)
    return Lane(layout, own, count, {state: counts[state] for state in layout.states if state in cut_short})


def _first_run(backend: Backend, shown: Selection) -> dict[str, Any]:
    workspace = shown.workspace or min(shown.setup.workspaces, default=None)
    scope = Scope(shown.setup, workspace)
    try:
        agent, problem = scope.choose_harness(backend.setup.installed), None
    except HarmonicError as error:
        agent, problem = None, str(error)
    return {"workspace": workspace, "agent": agent, "problem": problem, "checks": scope[CHECKS]}
