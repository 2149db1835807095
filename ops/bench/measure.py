"""Timing, and printing figures beside their targets."""

import statistics
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import psutil


@dataclass
class Timing:
    """`cpu` is the whole machine's, since the work is spread over Postgres, git and agents. Keep it quiet."""

    wall: float = 0
    cpu: float = 0


@dataclass(frozen=True)
class Figure:
    """`met` is None where there is no target."""

    name: str
    value: str
    target: str = ""
    met: bool | None = None


@contextmanager
def timed() -> Iterator[Timing]:
    timing, wall, cpu = Timing(), time.perf_counter(), _busy()
    yield timing
    timing.wall, timing.cpu = time.perf_counter() - wall, _busy() - cpu


def median(timings: Iterable[Timing]) -> Timing:
    runs = list(timings)
    return Timing(statistics.median(run.wall for run in runs), statistics.median(run.cpu for run in runs))


def _busy() -> float:
    times = psutil.cpu_times()
    return times.user + times.nice + times.system
