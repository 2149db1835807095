"""The record: creating Tasks, the board as it grows, and rebuilding and looking back on a long log.

HARMONIC_BENCH_EVENTS sets the length of that log, and HARMONIC_BENCH_TASKS the largest board.
"""

import asyncio
import json
import os
import statistics
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from pathlib import Path
from typing import Any

from ops.bench.history import History
from ops.bench.measure import Figure, Timing, median, timed
from ops.data_dir import DataDir
from ops.demo.stage import Stage, make_repository, scripted_agent
from ops.wiring.stores import stores

EVENTS = 1_000_000
TASKS = 100_000
CREATED = 800
CLIENTS = 8

_CREATE = 'mutation { createTask(input: {workspace: "shop", prompt: "Fix the login.", draft: true}) { id } }'
_BOARD = """query($at: Position) { board(workspace: "shop", asOf: $at) {
    columns { state count tasks(first: 50) { nodes { id title state waitingOn } } } } }"""


def measure(scratch: Path, runs: int) -> Iterator[Figure]:
    repository = make_repository(scratch / "shop", {"README.md": "A shop.\n"})
    agent = scripted_agent(scratch / "script.json", [{"when": ["Add"], "write": {"a.txt": "a\n"}, "commit": "Add"}])
    for name, workload in (("open", _open_tasks), ("long", _long_log)):
        with _running(scratch / name, agent) as stage:
            stage.add_workspace(repository, ["true"])
            stage.set("autoRunner.enabled", False)
        yield from workload(scratch / name, agent, runs)


@contextmanager
def _running(data_dir: Path, agent: list[str]) -> Iterator[Stage]:
    stage = Stage(data_dir, agent)
    try:
        yield stage
    finally:
        stage.stop()


def _open_tasks(data_dir: Path, agent: list[str], runs: int) -> Iterator[Figure]:
    with _running(data_dir, agent) as stage:
        history = History(stage)
        p50 = statistics.median(_times(stage, _CREATE, [{}] * 100 * runs))
        yield Figure("Create a Task, p50", f"{p50:.1f} ms", "4 ms", p50 <= 4)
        timing = median(_crowd(stage) for _ in range(runs))
        rate = CREATED / timing.wall
        yield Figure(f"  with {CLIENTS} clients", _rate(CREATED, timing), "500 a second", rate >= 500)
        count = 100 * runs + CREATED * runs
    most = int(os.environ.get("HARMONIC_BENCH_TASKS", TASKS))
    for size in (most // 100, most // 10, most):
        asyncio.run(history.add_open_tasks(max(size - count, 100)))
        count += max(size - count, 100)
        with _running(data_dir, agent) as stage:
            p50 = statistics.median(_times(stage, _BOARD, [{}] * 20 * runs))
        yield Figure(f"Board, first page of every column, {count:,} Tasks", f"{p50:.1f} ms", "20 ms", p50 <= 20)


def _crowd(stage: Stage) -> Timing:
    with ThreadPoolExecutor(CLIENTS) as clients, timed() as timing:
        list(clients.map(lambda _: _times(stage, _CREATE, [{}] * (CREATED // CLIENTS)), range(CLIENTS)))
    return timing


def _long_log(data_dir: Path, agent: list[str], runs: int) -> Iterator[Figure]:
    with _running(data_dir, agent) as stage:
        model = stage.add_task("shop", "Add a file. " + "Say why in its first line, and keep it short. " * 8)
        stage.client.ask(f"mutation {{ runTask(id: {model}) {{ id }} }}")
        next(event for event in stage.client.stream("/events?after=0") if event["type"] == "git.branch_deleted")
        history = History(stage)
    asyncio.run(history.repeat(model, int(os.environ.get("HARMONIC_BENCH_EVENTS", EVENTS))))
    events, timing = asyncio.run(_rebuild(DataDir(data_dir), runs))
    met = events / timing.wall >= 25_000
    yield Figure(f"Rebuild all projections, {events:,} events", _rate(events, timing), "25,000 a second", met)
    with _running(data_dir, agent) as stage:
        times = _times(stage, _BOARD, [{"at": events * n // 20} for n in range(1, 21)] * runs)
        worst = max(statistics.median(times[n::20]) for n in range(20))
        value = f"{worst:.0f} ms (median point {statistics.median(times):.0f} ms)"
        yield Figure("Board asOf, slowest of 20 points in that log", value, "200 ms", worst <= 200)


async def _rebuild(data_dir: DataDir, runs: int) -> tuple[int, Timing]:
    timings = []
    async with stores(data_dir, None) as opened:
        for _ in range(runs):
            with timed() as timing:
                events = await opened.views.rebuild()
            timings.append(timing)
    return events, median(timings)


def _times(stage: Stage, query: str, each: Sequence[dict[str, Any]]) -> list[float]:
    """Milliseconds for each request, over one connection."""
    headers = {
        "Authorization": f"Bearer {stage.data_dir.token.read_text().strip()}",
        "Content-Type": "application/json",
    }
    times = []
    with closing(HTTPConnection(stage.running.url.removeprefix("http://"))) as connection:
        for variables in each:
            began = time.perf_counter()
            connection.request(
                "POST", "/graphql", json.dumps({"query": query, "variables": variables}).encode(), headers
            )
            answer = json.load(connection.getresponse())
            times.append(1000 * (time.perf_counter() - began))
            assert "errors" not in answer, answer
    return times


def _rate(count: int, timing: Timing) -> str:
    return f"{count / timing.wall:,.0f} a second ({timing.wall:.1f} s, {timing.cpu:.1f} s of CPU)"
