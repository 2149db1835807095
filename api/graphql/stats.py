"""Cost, merges and pass rates over a range of days."""

from datetime import UTC, date, datetime
from typing import Annotated, Any, Self

import strawberry

from api.graphql.context import Info
from api.graphql.costs import Cost
from domain.setup.state import Setup
from projections import stats


@strawberry.interface(description="A ratio is null when there is nothing to divide by.")
class Figures:
    cost: Cost = strawberry.field(description="Of agents and Critics, whether or not the work merged.")
    merges: int = strawberry.field(description="Not reverts or Epics. A best-of-N Task has one.")
    reverts: int
    tasks: int = strawberry.field(
        description="Those that an agent worked on and that came to rest: done, escalated or cancelled. "
        "Each entrant of a best-of-N Task is one."
    )
    attempts: int = strawberry.field(description="Of those Tasks.")
    attempts_per_task: float | None
    first_time_pass_rate: float | None = strawberry.field(
        description="The share of those Tasks, from 0 to 1, whose first Attempt passed with no check waived."
    )
    cost_per_merge: float | None = strawberry.field(description="In dollars. A lower bound if `cost` is incomplete.")

    @classmethod
    def of(cls, tally: stats.Tally, setup: Setup, **label: Any) -> Self:
        cost = Cost.of(tally.spending, setup)
        return cls(
            cost=cost,
            merges=tally.merges,
            reverts=tally.reverts,
            tasks=tally.tasks,
            attempts=tally.attempts,
            attempts_per_task=_ratio(tally.attempts, tally.tasks),
            first_time_pass_rate=_ratio(tally.first_time, tally.tasks),
            cost_per_merge=_ratio(cost.dollars, tally.merges),
            **label,
        )


def _ratio(amount: float | None, among: int) -> float | None:
    return amount / among if among and amount is not None else None


@strawberry.type
class TotalFigures(Figures):
    pass


@strawberry.type
class DayFigures(Figures):
    day: date


@strawberry.type
class HarnessFigures(Figures):
    harness: str


@strawberry.type
class ModelFigures(Figures):
    model: str | None = strawberry.field(description="Null where a Harness did not name its Model.")


@strawberry.type(description="A Task counts for the Harness and Model that began it, a merge for those that ended it.")
class Stats:
    since: date
    until: date
    total: TotalFigures
    by_day: list[DayFigures] = strawberry.field(description="Every day of the range, in order.")
    by_harness: list[HarnessFigures]
    by_model: list[ModelFigures]


@strawberry.type
class Query:
    @strawberry.field(description="For a Workspace or, with none, for all. Days are in UTC, and both ends count.")
    async def stats(
        self,
        info: Info,
        workspace: str | None = None,
        since: date | None = None,
        until: Annotated[date | None, strawberry.argument(description="Else today.")] = None,
        days: Annotated[int, strawberry.argument(description="How many, if there is no `since`.")] = 30,
    ) -> Stats:
        backend = info.context.backend
        setup = await backend.journal.setup()
        if workspace is not None:
            setup.workspace(workspace)
        span = stats.days_of(since, until or datetime.now(UTC).date(), days)
        async with backend.views.read() as db:
            cells = await stats.between(db, workspace, span[0], span[-1])
        by_day = stats.grouped(cells, lambda cell: cell.day, span)
        by_harness = stats.grouped(cells, lambda cell: cell.harness)
        by_model = stats.grouped(cells, lambda cell: cell.model or "")
        return Stats(
            since=span[0],
            until=span[-1],
            total=TotalFigures.of(stats.grouped(cells, lambda _: None, [None])[None], setup),
            by_day=[DayFigures.of(tally, setup, day=day) for day, tally in by_day.items()],
            by_harness=[HarnessFigures.of(by_harness[name], setup, harness=name) for name in sorted(by_harness)],
            by_model=[ModelFigures.of(by_model[name], setup, model=name or None) for name in sorted(by_model)],
        )
