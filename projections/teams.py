"""Which teams there are, their runs, and the folds of their memory."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

import msgspec

from domain.teams.run import GateAnswered, GateReached, RunEnded, RunStarted
from domain.teams.team import MemoryFolded, TeamDeployed, TeamRetired
from projections.projection import Database, Page, Projection, Slice, cursor, insert, page_size, rows

_SCHEMA = """
CREATE TABLE teams (name text PRIMARY KEY, deployed bool NOT NULL);
CREATE TABLE team_runs (id int PRIMARY KEY, team text NOT NULL, outcome text, asks int NOT NULL);
CREATE INDEX ON team_runs (team, id);
CREATE INDEX ON team_runs (id) WHERE outcome IS NULL;
CREATE TABLE team_folds (
    team text, position bigint, at timestamptz NOT NULL, fold text NOT NULL, PRIMARY KEY (team, position)
);
"""


@dataclass(frozen=True)
class FoldRow:
    at: datetime
    event: MemoryFolded


async def _fold(db: Database, page: Page) -> None:
    teams: dict[str, bool] = {}
    started: list[dict[str, Any]] = []
    changed: list[tuple[str | None, int, int]] = []
    folds = []
    for entry in page.entries:
        match entry.event:
            case TeamDeployed() | TeamRetired() as event:
                teams[entry.key] = isinstance(event, TeamDeployed)
            case RunStarted() as event:
                started.append({"id": event.id, "team": event.definition.name, "asks": 0})
            case GateReached() | GateAnswered() as event:
                changed.append((None, 1 if isinstance(event, GateReached) else -1, int(entry.key)))
            case RunEnded(outcome=outcome):
                changed.append((outcome, 0, int(entry.key)))
            case MemoryFolded() as event:
                fold = msgspec.json.encode(event).decode()
                folds.append({"team": entry.key, "position": entry.position, "at": entry.at, "fold": fold})
    names = [{"name": name, "deployed": deployed} for name, deployed in teams.items()]
    await insert(db, "teams", names, "ON CONFLICT (name) DO UPDATE SET deployed = excluded.deployed")
    await insert(db, "team_runs", started)
    await insert(db, "team_folds", folds)
    if changed:
        query = "UPDATE team_runs SET outcome = coalesce(%s, outcome), asks = asks + %s WHERE id = %s"
        await db.cursor().executemany(query, changed)


async def deployed(db: Database) -> list[str]:
    return [name for (name,) in await rows(db, "SELECT name FROM teams WHERE deployed ORDER BY name")]


async def runs(db: Database, team: str | None, first: int, after: str | None, *, waiting: bool = False) -> Slice[int]:
    """Newest first. `waiting` keeps those that wait at a gate."""
    query = """SELECT id FROM team_runs WHERE team = coalesce(%s, team) AND id < coalesce(%s, id + 1)
        AND (NOT %s OR (outcome IS NULL AND asks > 0)) ORDER BY id DESC LIMIT %s"""
    found = await rows(db, query, [team, cursor(after), waiting, page_size(first) + 1])
    return Slice.of(((run_id, run_id) for (run_id,) in found), first)


async def unfinished(db: Database, team: str) -> list[int]:
    return [
        run_id for (run_id,) in await rows(db, "SELECT id FROM team_runs WHERE team = %s AND outcome IS NULL", [team])
    ]


async def folds(db: Database, team: str, first: int, after: str | None) -> Slice[FoldRow]:
    """Newest first."""
    query = """SELECT position, at, fold FROM team_folds WHERE team = %s AND position < coalesce(%s, position + 1)
        ORDER BY position DESC LIMIT %s"""
    found = await rows(db, query, [team, cursor(after), page_size(first) + 1])
    return Slice.of(
        ((place, FoldRow(at, msgspec.json.decode(fold, type=MemoryFolded))) for place, at, fold in found), first
    )


PROJECTION = Projection("teams", version=1, schema=_SCHEMA, fold=_fold)
