"""Cost, merges and pass rates, as charts and as tables."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import date
from math import floor, log10
from typing import Any

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import BaseRoute

from api.backend import Backend
from api.console.asking import ask, number_in
from api.console.formats import count, money
from api.console.render import page, render, workspace_of

_QUERY = """query($workspace: String, $days: Int!) { stats(workspace: $workspace, days: $days) {
    total { ...figures } byDay { name: day ...figures }
    byHarness { name: harness ...figures } byModel { name: model ...figures }
} }
fragment figures on Figures {
    cost { dollars complete gaps tokens { total } } merges attemptsPerTask firstTimePassRate costPerMerge
}"""
_DAYS = 30

Figures = dict[str, Any]


@dataclass(frozen=True)
class Measure:
    """One that is `priced` is only a lower bound where the cost is incomplete."""

    title: str
    of: Callable[[Figures], float | None]
    write: Callable[[float], str]
    tone: str
    priced: bool = False

    def partial(self, figures: Figures) -> bool:
        return self.priced and not figures["cost"]["complete"]

    def text(self, figures: Figures) -> str:
        if (value := self.of(figures)) is None:
            return "Unknown" if self.partial(figures) and figures["cost"]["dollars"] is None else "\N{EN DASH}"
        return "≥ " * self.partial(figures) + self.write(value)

    def top(self, rows: list[Figures]) -> float:
        """A round number to end the scale at."""
        most = max((self.of(row) or 0 for row in rows), default=0) or 1
        unit = 10.0 ** floor(log10(most))
        return next(step * unit for step in (1, 2, 4, 6, 8, 10, 20) if step * unit >= most)


_MEASURES = (
    Measure("Cost", lambda row: row["cost"]["dollars"], money, "accent", priced=True),
    Measure("Tokens", lambda row: row["cost"]["tokens"]["total"], count, "info"),
    Measure("Merges", lambda row: row["merges"], count, "good"),
    Measure("Cost per merge", lambda row: row["costPerMerge"], money, "accent", priced=True),
    Measure("Attempts per Task", lambda row: row["attemptsPerTask"], "{:.2f}".format, "info"),
    Measure("First-time pass rate", lambda row: row["firstTimePassRate"], "{:.0%}".format, "good"),
)


def routes(backend: Backend) -> list[BaseRoute]:
    return [page(backend, "/stats", _stats)]


async def _stats(backend: Backend, request: Request) -> Response:
    days = number_in(request, "days") or _DAYS
    stats = (await ask(backend, _QUERY, workspace=workspace_of(request), days=days))["stats"]
    for row in stats["byDay"]:
        day = date.fromisoformat(row["name"])
        row["name"] = f"{day:%b} {day.day}"
    return await render(backend, request, "stats.html", days=days, measures=_MEASURES, **stats)
