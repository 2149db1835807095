"""`make bench`, or `make bench ARGS="merges --runs 1"` for some of it."""

import os
import platform
import tempfile
from importlib import import_module
from pathlib import Path

from cyclopts import run

WORKLOADS = ("merges", "streaming", "exports", "record", "service", "trackers", "teams", "console")
"""Each is a module here with `measure(scratch: Path, runs: int) -> Iterator[Figure]`."""


def main(*workloads: str, runs: int = 3) -> None:
    """Run benchmarks, and print the median of each figure beside its target."""
    print(f"{platform.platform()}, {os.cpu_count()} cores, Python {platform.python_version()}, median of {runs}")
    for name in workloads or WORKLOADS:
        with tempfile.TemporaryDirectory(prefix="harmonic-bench-") as scratch:
            for figure in import_module(f"ops.bench.{name}").measure(Path(scratch).resolve(), runs):
                verdict = {None: "", True: f"met: {figure.target}", False: f"MISSED: {figure.target}"}[figure.met]
                print(f"{figure.name:<56} {figure.value:<44} {verdict}".rstrip(), flush=True)


run(main)
