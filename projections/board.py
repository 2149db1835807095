"""The board as the scheduler sees it: how many Tasks are in each state, and in what order they would go."""

from collections import Counter
from collections.abc import Collection, Sequence
from typing import Any

from domain.setup.settings import PRIORITY, Isolation
from domain.tasks.scheduling import Contender, Load
from domain.tasks.state import State, Task
from projections import tasks
from projections.projection import Database, Page, Projection, Slice, cursor, insert, page_size, rows

_SCHEMA = """
CREATE TABLE board (
    id int PRIMARY KEY,
    workspace text NOT NULL,
    state text NOT NULL,
    since bigint NOT NULL,      -- the position at which it came into this state
    priority text NOT NULL,     -- '' when inherited, like isolation
    isolation text NOT NULL,
    by_hand bool NOT NULL,
    under_way bool NOT NULL,
    holds_checkout bool NOT NULL,
    holds_slot bool NOT NULL,
    wanted_harness text,
    merges_into text,           -- set while it is in the merge queue and nothing holds it back
    blocked bool NOT NULL,
    unblocks int NOT NULL
);
CREATE INDEX ON board (workspace, state, since);
CREATE INDEX ON board (workspace, id);
CREATE INDEX ON board (workspace, priority, isolation, by_hand DESC, under_way DESC, unblocks DESC, id)
    WHERE state = 'ready' AND NOT blocked;
CREATE INDEX ON board (workspace) WHERE holds_checkout OR holds_slot;
CREATE TABLE board_counts (workspace text, state text, count int NOT NULL, PRIMARY KEY (workspace, state));
CREATE TABLE blockers (task int, blocker int, open bool NOT NULL, PRIMARY KEY (task, blocker));
CREATE INDEX ON blockers (blocker);
"""

_FOLDED = "state priority isolation by_hand under_way holds_checkout holds_slot wanted_harness merges_into"
_UPSERT = "ON CONFLICT (id) DO UPDATE SET " + ", ".join(f"{c} = excluded.{c}" for c in _FOLDED.split())
_UPSERT += ", since = GREATEST(board.since, excluded.since)"


def _row(task: Task) -> dict[str, Any]:
    return {
        "id": task.id,
        "workspace": task.workspace,
        "state": task.state,
        "priority": task.pins.get(PRIORITY.key, ""),
        "isolation": task.isolation or "",
        "by_hand": task.by_hand,
        "under_way": task.under_way,
        "holds_checkout": task.holds_checkout,
        "holds_slot": task.holds_slot,
        "wanted_harness": task.wanted_harness,
        "merges_into": task.attempt.plan.base if task.state is State.MERGING and not task.hold else None,
    }


async def _fold(db: Database, page: Page) -> None:
    since = {
        after.id: entry.position for entry, before, after in page.changes if not before or before.state != after.state
    }
    counts: Counter[tuple[str, str]] = Counter()
    changed = []
    for _, before, after in page.tasks:
        for task, step in ((before, -1), (after, 1)):
            if task and not task.deleted:
                counts[task.workspace, task.state] += step
        if not after.deleted and (after.id in since or not before or _row(before) != _row(after)):
            changed.append(_row(after) | {"since": since.get(after.id, 0), "blocked": False, "unblocks": 0})
    await insert(db, "board", changed, _UPSERT)
    if deleted := [change.after.id for change in page.tasks if change.after.deleted]:
        await db.execute("DELETE FROM board WHERE id = ANY(%s)", [deleted])
    await insert(
        db,
        "board_counts",
        [{"workspace": workspace, "state": state, "count": n} for (workspace, state), n in counts.items() if n],
        "ON CONFLICT (workspace, state) DO UPDATE SET count = board_counts.count + excluded.count",
    )
    if min(counts.values(), default=0) < 0:
        await db.execute("DELETE FROM board_counts WHERE count = 0")
    await _fold_blockers(db, page)


async def _fold_blockers(db: Database, page: Page) -> None:
    """`blockers` has a row for each blocker of each unfinished Task."""

    def waits_for(task: Task | None) -> Sequence[int]:
        return task.blockers if task and not task.finished else ()

    touched: set[int] = set()
    if relinked := [change for change in page.tasks if waits_for(change.before) != waits_for(change.after)]:
        await db.execute("DELETE FROM blockers WHERE task = ANY(%s)", [[c.after.id for c in relinked]])
        blockers = await tasks.by_id(db, {blocker for c in relinked for blocker in waits_for(c.after)})
        links = [(c.after.id, blockers[blocker]) for c in relinked for blocker in waits_for(c.after)]
        await insert(
            db, "blockers", [{"task": t, "blocker": b.id, "open": b.state is not State.DONE} for t, b in links]
        )
        touched |= {i for c in relinked for i in (c.after.id, *waits_for(c.before), *waits_for(c.after))}
    done = {c.after.id: c.after.state is State.DONE for c in page.tasks if c.before}
    if flipped := [c.after.id for c in page.tasks if c.before and (c.before.state is State.DONE) != done[c.after.id]]:
        query = "UPDATE blockers SET open = NOT blocker = ANY(%s::int[]) WHERE blocker = ANY(%s) RETURNING task"
        touched |= {task for (task,) in await rows(db, query, [[i for i in flipped if done[i]], flipped])}
    if touched:
        await db.execute(
            "UPDATE board SET blocked = EXISTS (SELECT FROM blockers WHERE task = board.id AND open),"
            " unblocks = (SELECT count(*) FROM blockers WHERE blocker = board.id) WHERE id = ANY(%s)",
            [list(touched)],
        )


async def counts(db: Database, workspace: str | None) -> dict[State, int]:
    query = "SELECT state, sum(count) FROM board_counts WHERE workspace = coalesce(%s, workspace) GROUP BY state"
    found = dict(await rows(db, query, [workspace]))
    return {state: found.get(state, 0) for state in State}


async def listed(
    db: Database, workspace: str | None, states: Sequence[State] | None, first: int, after: str | None
) -> Slice[Task]:
    among = None if states is None else [state.value for state in states]
    filters = {"workspace = %s": workspace, "state = ANY(%s)": among, "id > %s": cursor(after)}
    used = {condition: value for condition, value in filters.items() if value is not None}
    found = await rows(
        db,
        "SELECT id, (SELECT task FROM tasks WHERE id = board.id) FROM board"
        f" WHERE {' AND '.join(used) or 'true'} ORDER BY id LIMIT {page_size(first) + 1}",
        list(used.values()),
    )
    return Slice.of(((task_id, tasks.decode(task)) for task_id, task in found), first)


async def load(db: Database) -> Load:
    query = "SELECT workspace, id, holds_slot, holds_checkout FROM board WHERE holds_checkout OR holds_slot"
    return load_of(await rows(db, query))


def load_of(holding: Sequence[tuple[str, int, bool, bool]]) -> Load:
    """From each Task's Workspace and id, and whether it holds a slot and the checkout."""
    working = Counter(workspace for workspace, _, slot, _ in holding if slot)
    return Load(working, {workspace: task_id for workspace, task_id, _, checkout in holding if checkout})


async def blocked_by(db: Database, blocker: int) -> list[int]:
    return [task for (task,) in await rows(db, "SELECT task FROM blockers WHERE blocker = %s", [blocker])]


async def open_blockers(db: Database, of: Collection[Task]) -> dict[int, State]:
    """The state of each blocker of these Tasks that is not done. A deleted one counts as cancelled."""
    if not (ids := [task.id for task in of if task.blockers]):
        return {}
    query = "SELECT blocker, state FROM blockers LEFT JOIN board ON id = blocker WHERE task = ANY(%s) AND open"
    return {blocker: State(state or State.CANCELLED) for blocker, state in await rows(db, query, [ids])}


async def contenders(
    db: Database,
    workspace: str,
    room: int,
    *,
    only_by_hand: bool,
    holder: int | None,
    isolation: Isolation,
    harness: str,
    paused: Collection[str],
) -> list[Contender]:
    """The front of the queue for each pinned or inherited priority and isolation: enough to fill `room`."""
    found = await rows(
        db,
        """
        SELECT id, by_hand, under_way, p, i, unblocks
        FROM unnest('{"",high,normal,low}'::text[]) p, unnest('{"",worktree,direct}'::text[]) i, LATERAL (
            SELECT * FROM board
            WHERE state = 'ready' AND NOT blocked AND workspace = %(workspace)s AND priority = p AND isolation = i
                AND by_hand >= %(only_by_hand)s AND coalesce(wanted_harness, %(harness)s) <> ALL(%(paused)s::text[])
                AND (%(holder)s::int IS NULL OR coalesce(nullif(i, ''), %(isolation)s) <> 'direct')
            ORDER BY by_hand DESC, under_way DESC, unblocks DESC, id LIMIT %(room)s
        ) front
        UNION ALL
        SELECT id, by_hand, under_way, priority, isolation, unblocks FROM board
        WHERE id = %(holder)s::int AND state = 'ready' AND NOT blocked
            AND coalesce(wanted_harness, %(harness)s) <> ALL(%(paused)s::text[])
        """,
        {
            "workspace": workspace,
            "room": room,
            "only_by_hand": only_by_hand,
            "holder": holder,
            "isolation": isolation,
            "harness": harness,
            "paused": list(paused),
        },
    )
    return [Contender(id_, workspace, hand, begun, p or None, i or None, n) for id_, hand, begun, p, i, n in found]


async def merging(db: Database, workspace: str, base: str, limit: int) -> list[int]:
    query = """SELECT id FROM board WHERE workspace = %s AND state = 'merging' AND merges_into = %s
        ORDER BY since LIMIT %s"""
    return [task_id for (task_id,) in await rows(db, query, [workspace, base, limit])]


PROJECTION = Projection("board", version=1, schema=_SCHEMA, fold=_fold)
