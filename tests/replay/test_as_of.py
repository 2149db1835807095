"""`asOf` against what a reader is given live, at every single position.

A service commits several events at once and does not wait for its readers. So its log is fed, an event at a time,
to a second store, where the same question is asked of the present after each.
"""

import asyncio
import itertools
from contextlib import AsyncExitStack
from types import SimpleNamespace

import pytest
from hypothesis import Phase, example, given, settings

from adapters.archive import Archive
from adapters.store import links
from adapters.store.mapper import EntryMapper
from api.graphql.schema import schema
from ops.data_dir import DataDir
from ops.wiring.stores import stores
from processes.journal import Journal
from projections.events import task_of
from tests.projections.test_rebuild import Operator, sequences
from tests.support.database import connect
from tests.support.repo import Repo
from tests.support.service import Refusal

VIEW = """query($at: Position, $workspace: String!, $task: Int!, $cursor: String) {
    board(workspace: $workspace, asOf: $at) { columns {
        state count
        tasks(first: 2) { edges { cursor node { ...Card } } pageInfo { hasNextPage } }
    } }
    fleetBoard(asOf: $at, priority: NORMAL, harness: "scripted", search: "WHAT") { columns {
        count tasks(after: $cursor) { nodes { id } }
    } }
    task(id: $task, asOf: $at) {
        ...Card updatedAt branch worktree keptRefs mergeCommit verified files { name sha256 }
        attempts { number outcome checks { passed } } timeline { nodes { position text } }
    }
    settings(workspace: $workspace, asOf: $at) { value }
    setting(key: "defaults.priority", workspace: $workspace, asOf: $at) { value source own inherited }
} fragment Card on Task { id title state waitingOn priority harness isolation blockers }"""

EVERY_WAIT = [
    ("set", "limits.workspace", 1),
    ("set", "autoRunner.enabled", False),
    ("create", "fails", False, "NORMAL", []),
    ("create", "merges", False, "LOW", [0]),
    ("create", "merges", False, "NORMAL", []),
    ("create", "does nothing", True, "HIGH", []),
    ("edit", 1, "Renamed", "NORMAL", [0, 2]),
    ("set", "autoRunner.enabled", True),
    ("rest",),
    ("send", 0, "delete"),
    ("send", 2, "delete"),
]
HELD_CHECKOUT = [
    ("set", "defaults.isolation", "direct"),
    ("set", "attempts.max", 1),
    ("create", "fails", False, "NORMAL", []),
    ("create", "merges", False, "NORMAL", []),
]


@pytest.fixture
def mirror(tmp_path):
    with asyncio.Runner() as runner:
        stack = AsyncExitStack()
        opened = runner.run(stack.enter_async_context(stores(DataDir(tmp_path / "mirror"), None)))
        following = runner.get_loop().create_task(opened.views.follow())
        backend = SimpleNamespace(
            log=opened.log, views=opened.views, journal=Journal(opened.log, opened.jobs), archive=Archive(tmp_path)
        )

        async def live_after(entry, variables):
            await opened.log.append([(entry, opened.log.encode(entry))], {}, ())
            return variables and await schema.execute(VIEW, variables, SimpleNamespace(backend=backend))

        yield SimpleNamespace(log=opened.log, live_after=lambda *given: runner.run(live_after(*given)))
        following.cancel()
        runner.run(stack.aclose())


def test_as_of_gives_what_a_reader_was_given_at_each_position(own_service, mirror, tmp_path):
    numbers, mapper, waits = itertools.count(), EntryMapper(), set()

    @settings(max_examples=2, phases=[Phase.explicit, Phase.generate])
    @given(sequences)
    @example(EVERY_WAIT)
    @example(HELD_CHECKOUT)
    def holds(commands):
        workspace = own_service.workspace(Repo.create(tmp_path / f"repo-{next(numbers)}"))
        start, operator = own_service.ask("{ position }"), Operator(workspace)
        for name, *arguments in [*commands, ("rest",)]:
            try:
                getattr(operator, name)(*arguments)
            except Refusal as refusal:
                assert refusal.code in ("REFUSED", "NOT_FOUND", "INVALID"), refusal
        with connect(own_service) as db:
            db.execute("SET search_path = harmonic")
            added = list(links.select(db, "WHERE notification_id > %s ORDER BY notification_id", mirror.log.head))
        for link in added:
            entry = mapper.entry(*link[:5])
            variables = {"workspace": workspace.name, "task": task_of(entry) or 1, "cursor": str(start + 8)}
            if not (live := mirror.live_after(entry, variables if entry.position >= start else None)):
                continue
            then = own_service.http.post(
                "/graphql", json={"query": VIEW, "variables": variables | {"at": link.position}}
            )
            assert not live.errors
            assert then.json() == {"data": live.data}, entry
            waits.update(e["node"]["waitingOn"] for c in live.data["board"]["columns"] for e in c["tasks"]["edges"])

    holds()
    for reason in ("Auto-Runner is off", "at its cap", "(working)", "(cancelled)", "holds the checkout", "merge queue"):
        assert any(reason in wait for wait in waits if wait), reason
