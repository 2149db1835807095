"""An agent talks as fast as it can while a subscriber follows it, and a client keeps asking the API."""

import statistics
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import psutil

from domain.archive import TRANSCRIPT
from ops.bench.measure import Figure
from ops.demo.stage import Stage, make_repository

UPDATES = 500_000
_RATE, _P99_MS, _GROWTH_MB = 20_000, 50, 10


@dataclass(frozen=True)
class _Run:
    rate: float
    cpu: float
    p99_ms: float
    growth_mb: float
    peak_mb: float


def measure(scratch: Path, runs: int) -> Iterator[Figure]:
    done = [_run(scratch / str(number)) for number in range(runs)]
    run = _Run(*(statistics.median(figures) for figures in zip(*(vars(one).values() for one in done), strict=True)))
    rate = f"{run.rate:,.0f} a second ({run.cpu:.1f} s of service CPU)"
    yield Figure(f"{UPDATES:,} agent updates, stored and streamed", rate, f"{_RATE:,} a second", run.rate >= _RATE)
    yield Figure("  API meanwhile, p99", f"{run.p99_ms:.0f} ms", f"under {_P99_MS} ms", run.p99_ms < _P99_MS)
    growth = f"{run.growth_mb:.1f} MB (peak {run.peak_mb:.0f} MB)"
    yield Figure("  memory gained after the first tenth", growth, f"under {_GROWTH_MB} MB", run.growth_mb < _GROWTH_MB)


def _run(place: Path) -> _Run:
    repository = make_repository(place / "repository", {"README.md": "hello\n"})
    stage = Stage(
        place / "data", [sys.executable, "-I", "-S", str(Path(__file__).with_name("talker.py")), str(UPDATES)]
    )
    try:
        service, workspace = psutil.Process(stage.running.pid), stage.add_workspace(repository, ["true"])
        cpu, began = sum(service.cpu_times()[:2]), time.perf_counter()
        task = stage.add_task(workspace, "Talk.")
        waits, memory = [], []
        with ThreadPoolExecutor(1) as threads:
            following = threads.submit(_follow, stage, task)
            while not following.done():
                asked = time.perf_counter()
                stage.client.ask("query($id: Int!) { task(id: $id) { title state } }", id=task)
                waits.append(time.perf_counter() - asked)
                memory.append(service.memory_info().rss / 1e6)
                time.sleep(0.005)
        return _Run(
            rate=UPDATES / (following.result() - began),
            cpu=sum(service.cpu_times()[:2]) - cpu,
            p99_ms=1000 * statistics.quantiles(waits, n=100, method="inclusive")[-1],
            growth_mb=max(memory) - max(memory[: len(memory) // 10 + 1]),
            peak_mb=max(memory),
        )
    finally:
        stage.stop()


def _follow(stage: Stage, task: int) -> float:
    """When the subscriber had the last update. It gets them from the Archive's file, so they are stored by then."""
    while not (found := list(stage.data_dir.archive.rglob(TRANSCRIPT))):
        time.sleep(0.005)
    name, count = "/".join(found[0].relative_to(stage.data_dir.archive).parts[2:]), 0
    with stage.client.open(f"/tasks/{task}/updates/{name}?follow=1") as response:
        for batch in response:
            count += batch.count(b'{"kind":"message"') + batch.count(b'{"kind":"tool"')
    assert count == UPDATES, f"The subscriber got {count:,} updates."
    return time.perf_counter()
