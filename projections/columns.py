"""The board's columns, now and at any earlier position.

A card is how a Task looked on the board over a stretch of the log, from `position` up to but not including `until`.
Nothing is replayed to draw an old board: its cards are the ones whose stretch holds that position.
"""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, NamedTuple

from domain.errors import InvalidError
from domain.log import Log
from domain.setup.scope import Scope
from domain.setup.setting import Setting
from domain.setup.settings import HARNESS, PRIORITY
from domain.setup.state import Setup
from domain.tasks.fold import TASK
from domain.tasks.scheduling import Load
from domain.tasks.state import FINISHED, State, Task
from projections import board, past, tasks
from projections.projection import Database, Page, Projection, Slice, cursor, insert, page_size, rows

MAX_SEARCH = 200

_OPEN = 2**63 - 1
_STATES = list(State)
_PLACES = {state: place for place, state in enumerate(_STATES)}

_SCHEMA = f"""
CREATE TABLE cards (
    position bigint NOT NULL,
    until bigint NOT NULL,      -- a deleted Task's last card ends where it begins
    since bigint NOT NULL,      -- the position at which it came into this state
    task int NOT NULL,
    holds_checkout bool NOT NULL,
    holds_slot bool NOT NULL,
    workspace text NOT NULL,
    state text NOT NULL,
    priority text NOT NULL,     -- '' when inherited, like harness
    harness text NOT NULL,
    words text NOT NULL,
    counts int[] NOT NULL,      -- of the Workspace's columns, just after `position`
    PRIMARY KEY (task, position)
); -- {_STATES}
"""
_INDEXES = f"""
CREATE INDEX ON cards (workspace, state, since) WHERE until = {_OPEN};
CREATE INDEX ON cards (state, since, until, position, workspace);
CREATE INDEX ON cards (workspace, position);
CREATE INDEX ON cards (until, position) WHERE holds_checkout OR holds_slot;
"""


class _Face(NamedTuple):
    """A Task gets a new card when any of this changes."""

    state: State
    deleted: bool
    holds_checkout: bool
    holds_slot: bool
    title: str
    priority: str
    harness: str

    @classmethod
    def of(cls, task: Task) -> "_Face":
        planned = task.attempts and task.state not in (State.DRAFT, State.READY)
        harness = task.attempt.plan.harness if planned else task.pins.get(HARNESS.key)
        priority = task.pins.get(PRIORITY.key, "")
        return cls(task.state, task.deleted, task.holds_checkout, task.holds_slot, task.title, priority, harness or "")


async def _fold(db: Database, page: Page) -> None:
    faces = {after.id: _Face.of(before) for _, before, after in page.tasks if before}
    moves, ends = [], dict[int, int | None]()
    for entry, _, task in page.changes:
        if (face := _Face.of(task)) != (old := faces.get(task.id)):
            moves.append((entry.position, task, old, face))
            ends.setdefault(task.id, entry.position if old else None)
            faces[task.id] = face
    if not moves:
        return
    since = await _end(db, {task_id: end for task_id, end in ends.items() if end})
    counts = await _counts_before(db, {task.workspace for _, task, _, _ in moves})
    cards: list[dict[str, Any]] = []
    latest: dict[int, dict[str, Any]] = {}
    for position, task, old, face in moves:
        tally = counts[task.workspace]
        for counted, step in ((old, -1), (face, 1)):
            if counted and not counted.deleted:
                tally[_PLACES[counted.state]] += step
        if not old or old.state != face.state:
            since[task.id] = position
        if task.id in latest:
            latest[task.id]["until"] = min(position, latest[task.id]["until"])
        card = latest[task.id] = {
            "position": position,
            "until": position if face.deleted else _OPEN,
            "since": since.get(task.id, position),
            "task": task.id,
            "holds_checkout": face.holds_checkout,
            "holds_slot": face.holds_slot,
            "workspace": task.workspace,
            "state": face.state,
            "priority": face.priority,
            "harness": face.harness,
            "words": f"#{task.id} {face.title.casefold()}",
            "counts": tally.copy(),
        }
        cards.append(card)
    await insert(db, "cards", cards)


async def _end(db: Database, ends: dict[int, int]) -> dict[int, int]:
    """End these Tasks' open cards. Returns since when each Task has been in its state."""
    query = f"""UPDATE cards SET until = ending.position FROM unnest(%b::int[], %b::bigint[]) ending (task, position)
        WHERE cards.task = ANY(%b::int[]) AND cards.task = ending.task AND until = {_OPEN}
        RETURNING cards.task, since"""
    return dict(await rows(db, query, [list(ends), list(ends.values()), list(ends)])) if ends else {}


async def _counts_before(db: Database, workspaces: Collection[str]) -> dict[str, list[int]]:
    counts = {workspace: [0] * len(_STATES) for workspace in workspaces}
    query = "SELECT workspace, state, count FROM board_counts WHERE workspace = ANY(%s)"
    for workspace, state, count in await rows(db, query, [list(workspaces)]):
        counts[workspace][_PLACES[state]] = count
    return counts


@dataclass(frozen=True)
class Selection:
    """Which cards a board shows. `setup` is as it stood at `as_of`, and None leaves a thing unfiltered."""

    setup: Setup
    workspace: str | None = None
    as_of: int | None = None
    search: str | None = None
    harness: str | None = None
    priority: str | None = None

    def __post_init__(self) -> None:
        Scope(self.setup, self.workspace)
        if any(len(text) > MAX_SEARCH or "\0" in text for text in (self.search or "", self.harness or "")):
            raise InvalidError(f"A search or filter is text of at most {MAX_SEARCH} characters. Shorten it.")

    @property
    def filtered(self) -> bool:
        return bool(self.search or self.harness or self.priority)

    def where(self) -> tuple[str, list[Any]]:
        conditions, values = [f"until = {_OPEN}"], list[Any]()
        if self.as_of is not None:
            conditions, values = ["since <= %s AND position <= %s AND until > %s"], [self.as_of] * 3
        if self.workspace is not None:
            conditions.append("workspace = %s")
            values.append(self.workspace)
        for word in (self.search or "").casefold().split():
            conditions.append("strpos(words, %s) > 0")
            values.append(f"{word} " if word[0] == "#" and word[1:].isdigit() else word)
        inheritable: list[tuple[str, Setting[Any], str | None]] = [
            ("harness", HARNESS, self.harness),
            ("priority", PRIORITY, self.priority),
        ]
        for column, setting, wanted in inheritable:
            if wanted:
                conditions.append(f"({column} = %s OR {column} = '' AND workspace = ANY(%s))")
                values += [wanted, [w for w in self.setup.workspaces if Scope(self.setup, w)[setting] == wanted]]
        return " AND ".join(conditions), values


async def counts(db: Database, shown: Selection) -> dict[State, int]:
    if shown.filtered:
        where, values = shown.where()
        found = dict(await rows(db, f"SELECT state, count(*) FROM cards WHERE {where} GROUP BY state", values))
        return {state: found.get(state, 0) for state in State}
    if shown.as_of is None:
        return await board.counts(db, shown.workspace)
    workspaces = list(shown.setup.workspaces) if shown.workspace is None else [shown.workspace]
    query = """SELECT counts FROM unnest(%s::text[]) name, LATERAL (
        SELECT counts FROM cards WHERE workspace = name AND position <= %s ORDER BY position DESC LIMIT 1) last"""
    tallies = await rows(db, query, [workspaces, shown.as_of])
    return {state: sum(tally[place] for (tally,) in tallies) for state, place in _PLACES.items()}


async def column(db: Database, log: Log, shown: Selection, state: State, first: int, after: str | None) -> Slice[Task]:
    """Finished Tasks come newest first, and the others in the order they arrived."""
    where, values = shown.where()
    beyond, order, start = ("<", "DESC", _OPEN) if state in FINISHED else (">", "", 0)
    then = _OPEN if shown.as_of is None else shown.as_of
    # One statement, so that a Task cannot move on between its card being found and it being read.
    query = f"""SELECT since, task, (SELECT task FROM tasks WHERE id = cards.task AND position <= %s) FROM cards
        WHERE state = '{state}' AND {where} AND since {beyond} %s ORDER BY since {order} LIMIT {page_size(first) + 1}"""
    found = await rows(db, query, [then, *values, start if after is None else cursor(after)])
    changed = await past.folded(log, TASK, [task_id for _, task_id, kept in found if kept is None], then)
    return Slice.of(
        ((since, tasks.decode(kept) if kept else changed[task_id]) for since, task_id, kept in found), first
    )


async def load_at(db: Database, position: int) -> Load:
    query = """SELECT workspace, task, holds_slot, holds_checkout FROM cards
        WHERE (holds_checkout OR holds_slot) AND position <= %s AND until > %s"""
    return board.load_of(await rows(db, query, [position, position]))


async def states_at(db: Database, ids: Collection[int], position: int) -> dict[int, tuple[State, int]]:
    """Each Task's state at a position, and the position at which it came into that state."""
    query = """SELECT id, state, since FROM unnest(%b::int[]) id, LATERAL (
        SELECT state, since FROM cards WHERE task = id AND position <= %s ORDER BY position DESC LIMIT 1) last"""
    found = await rows(db, query, [list(ids), position]) if ids else []
    return {task_id: (State(state), since) for task_id, state, since in found}


PROJECTION = Projection("columns", version=1, schema=_SCHEMA, fold=_fold, indexes=_INDEXES)
"""It folds a page before the board does, as it counts on from where the board stands."""
