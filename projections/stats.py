"""How Tasks turned out and what merged, by day (UTC), Harness and Model."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from datetime import date, timedelta
from typing import Any, NamedTuple, TypeVar

from domain.costs import Spend
from domain.errors import InvalidError
from domain.tasks.events import Merged, PullRequestMerged
from domain.tasks.state import Attempt, State, Task
from projections import spending
from projections.projection import Database, Page, Projection, insert, rows

K = TypeVar("K")

MAX_DAYS = 3660

_COUNTS = ("merges", "reverts", "tasks", "attempts", "first_time")
_SCHEMA = f"""
CREATE TABLE stats (
    task int,
    fact text,      -- a merge commit, or 'outcome' for how it stood when it last came to rest
    workspace text NOT NULL,
    day date NOT NULL,
    harness text NOT NULL,
    model text,
    {" int, ".join(_COUNTS)} int,
    PRIMARY KEY (task, fact)
);
"""
_REPLACE = "ON CONFLICT (task, fact) DO UPDATE SET " + ", ".join(
    f"{column} = excluded.{column}" for column in ("day", "harness", "model", *_COUNTS)
)
_AT_REST = frozenset({State.DONE, State.ESCALATED, State.CANCELLED})
_WHERE = "WHERE day BETWEEN %(since)s AND %(until)s AND (%(workspace)s::text IS NULL OR workspace = %(workspace)s)"


class Cell(NamedTuple):
    day: date
    harness: str
    model: str | None


@dataclass
class Tally:
    """`first_time` of the `tasks` passed at their first Attempt."""

    merges: int = 0
    reverts: int = 0
    tasks: int = 0
    attempts: int = 0
    first_time: int = 0
    spending: list[Spend] = field(default_factory=list)

    def add(self, other: "Tally") -> None:
        for count in _COUNTS:
            setattr(self, count, getattr(self, count) + getattr(other, count))
        self.spending += other.spending


async def _fold(db: Database, page: Page) -> None:
    facts: dict[tuple[int, str], dict[str, Any]] = {}

    def note(task: Task, fact: str, day: date, by: Attempt, **counts: int) -> None:
        route = {"harness": by.plan.harness, "model": _model(task, by)}
        facts[task.id, fact] = {"task": task.id, "fact": fact, "workspace": task.workspace, "day": day} | route | counts

    for entry, before, task in page.changes:
        if task.epic or task.merges_in:  # These only move work that is counted already.
            continue
        if isinstance(entry.event, Merged | PullRequestMerged):
            kind = "reverts" if task.reverts else "merges"
            note(task, entry.event.commit, entry.at.date(), task.attempt, **{kind: 1})
        elif task.state in _AT_REST and before and before.state not in _AT_REST and (tried := _tries(task)):
            passed = tried[0].outcome == "passed" and not tried[0].waived
            note(task, "outcome", entry.at.date(), tried[0], tasks=1, attempts=len(tried), first_time=int(passed))
    await insert(db, "stats", list(facts.values()), _REPLACE)


def _tries(task: Task) -> list[Attempt]:
    """The Attempts that say how well an agent did. A best-of-N Task's are its entrants', and git makes a revert."""
    return [] if task.entrants or task.reverts else [one for one in task.attempts if one.outcome != "cancelled"]


def _model(task: Task, attempt: Attempt) -> str | None:
    """The Model that did most of the work, by the name that its cost is filed under."""
    plan = attempt.plan
    of_winner = (s for s in task.entrants_spending if s.harness == plan.harness and plan.model in (None, s.model))
    own = [s for s in attempt.spending if not s.critic] or [s for s in of_winner if not s.critic]
    return max(own, key=lambda spend: spend.tokens.total if spend.tokens else 0).model if own else plan.model


def days_of(since: date | None, until: date, days: int) -> list[date]:
    """From `since` or, without it, so many `days`. Both ends count."""
    if since and since > until:
        raise InvalidError(f"The range starts on {since}, after its end on {until}. Give an earlier start.")
    count = (until - since).days + 1 if since else days
    if not 0 < count <= min(MAX_DAYS, until.toordinal()):
        raise InvalidError(f"A range holds 1 to {MAX_DAYS:,} days, not {count:,}. Choose another.")
    return [until - timedelta(back) for back in reversed(range(count))]


async def between(db: Database, workspace: str | None, since: date, until: date) -> dict[Cell, Tally]:
    asked = {"workspace": workspace, "since": since, "until": until}
    sums = ", ".join(f"coalesce(sum({count}), 0)" for count in _COUNTS)
    cells: dict[Cell, Tally] = defaultdict(Tally)
    query = f"SELECT day, harness, model, {sums} FROM stats {_WHERE} GROUP BY 1, 2, 3"
    for day, harness, model, *counts in await rows(db, query, asked):
        cells[Cell(day, harness, model)] = Tally(*counts)
    for day, spend in await spending.by_day(db, workspace, since, until):
        cells[Cell(day, spend.harness, spend.model)].spending.append(spend)
    return cells


def grouped(cells: dict[Cell, Tally], by: Callable[[Cell], K], always: Iterable[K] = ()) -> dict[K, Tally]:
    """The groups in `always` come first, and are there even when empty."""
    groups = defaultdict(Tally, {key: Tally() for key in always})
    for cell, tally in cells.items():
        groups[by(cell)].add(tally)
    return groups


PROJECTIONS = (Projection("stats", version=1, schema=_SCHEMA, fold=_fold, indexes="CREATE INDEX ON stats (day);"),)
