"""A service that holds 10,000 open Tasks: starting it, leaving it idle, and asking it from the command line."""

import asyncio
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import psutil

from ops import background
from ops.bench.history import History
from ops.bench.measure import Figure, timed
from ops.data_dir import DataDir
from ops.demo.stage import Stage, make_repository, scripted_agent

TASKS = 10_000
IDLE_SECONDS = 10


def measure(scratch: Path, runs: int) -> Iterator[Figure]:
    data_dir = _filled(scratch)
    try:
        start = statistics.median(_restart(data_dir) for _ in range(runs))
        yield Figure(f"Start to ready with Postgres, {TASKS:,} open Tasks", f"{start:.2f} s", "2 s", start <= 2)
        yield from _idle(psutil.Process(background.start(data_dir, ["--port=0"], database_url="").pid))
        for name, options in (("that finds none", ["--state=done"]), (f"of all {TASKS:,}", [])):
            listing = 1000 * statistics.median(_task_list(data_dir, options) for _ in range(3 * runs))
            yield Figure(f"harmonic task list {name}", f"{listing:.0f} ms", "250 ms", listing <= 250)
    finally:
        background.stop(data_dir)


def _filled(scratch: Path) -> DataDir:
    stage = Stage(scratch / "data", scripted_agent(scratch / "script.json", []))
    try:
        stage.add_workspace(make_repository(scratch / "shop", {"README.md": "A shop.\n"}), ["true"])
        stage.set("autoRunner.enabled", False)
        history = History(stage)
    finally:
        stage.stop()
    asyncio.run(history.add_open_tasks(TASKS))
    return stage.data_dir


def _restart(data_dir: DataDir) -> float:
    with timed() as timing:
        background.start(data_dir, ["--port=0"], database_url="")
    background.stop(data_dir)
    return timing.wall


def _idle(service: psutil.Process) -> Iterator[Figure]:
    time.sleep(2)
    cpu = service.cpu_percent(IDLE_SECONDS)
    yield Figure("  idle CPU of the service", f"{cpu:.1f}% of a core", "under 1%", cpu < 1)
    megabytes = service.memory_info().rss / 1e6
    yield Figure("  idle memory of the service", f"{megabytes:.0f} MB", "150 MB", megabytes <= 150)


def _task_list(data_dir: DataDir, options: list[str]) -> float:
    command = [str(Path(sys.executable).with_name("harmonic")), "task", "list", *options]
    with timed() as timing:
        subprocess.run(
            command, env=os.environ | {"HARMONIC_DATA_DIR": str(data_dir.path)}, check=True, capture_output=True
        )
    return timing.wall
