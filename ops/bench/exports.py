"""Exporting a 200 MB Archive, beside the plain way to do it: the same patterns in `re`, and zlib."""

import json
import random
import re
import sysconfig
import time
import zlib
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import psutil

from domain.exports.patterns import BASELINE
from ops.bench.measure import Figure, Timing, median, timed
from ops.demo.stage import Stage, make_repository, scripted_agent

MEGABYTES = {"transcript.jsonl": 80, "harness/session.jsonl": 60, "output.log": 60}
SPEED_UP, EXTRA_MEGABYTES = 10, 100


def measure(scratch: Path, runs: int) -> Iterator[Figure]:
    stage = Stage(scratch / "data", scripted_agent(scratch / "script.json", []))
    try:
        workspace = stage.add_workspace(make_repository(scratch / "repository", {"a": "a"}), ["true"])
        task = stage.add_task(workspace, "Holds the files", draft=True)
        stage.client.ask("mutation($id: Int!) { cancelTask(id: $id) { id } }", id=task)
        stage.set("export.directory.path", str(scratch / "exports"))
        stage.set("export.directory.enabled", True)
        files = _fill(stage.data_dir.archive / workspace / f"task-{task}/attempts/1/001-turn")
        plain, service = _plain(files, scratch / "plain.gz"), psutil.Process(stage.running.pid)
        idle = service.memory_info().rss
        timings, peaks = zip(*(_export(stage, task, service) for _ in range(runs)), strict=True)
        stage.set("export.redaction.patterns", [{"id": "pin", "regex": r"pin\s*=\s*\d{6}"}])
        added = median(_export(stage, task, service)[0] for _ in range(runs))
    finally:
        stage.stop()
    ours, extra = median(timings), (max(peaks) - idle) / 1e6
    ratio, thrift = plain.wall / ours.wall, plain.cpu / ours.cpu
    yield Figure("re and zlib, 200 MB (one run)", _seconds(plain))
    yield Figure("Export 200 MB: redacted, signed and delivered", _seconds(ours))
    yield Figure("  times as fast as re and zlib", f"{ratio:.1f}", f"at least {SPEED_UP}", ratio >= SPEED_UP)
    yield Figure("  times less CPU", f"{thrift:.1f}", f"at least {SPEED_UP}", thrift >= SPEED_UP)
    yield Figure("  extra memory", f"{extra:.0f} MB", f"under {EXTRA_MEGABYTES} MB", extra < EXTRA_MEGABYTES)
    yield Figure("  with an added pattern", _seconds(added))


def _fill(folder: Path) -> list[Path]:
    """Python's own source stands in for what agents read and say. There is a token in about every 250 KB."""
    source = "".join(file.read_text() for file in sorted(Path(sysconfig.get_path("stdlib")).glob("[a-s]*.py")))
    dice = random.Random(0)

    def text(longest: int) -> str:
        start, length = dice.randrange(len(source)), dice.randint(1, longest)
        token = f" ghp_{dice.getrandbits(144):036x} " if dice.random() < length / 250_000 else ""
        return source[start : start + length] + token

    def line(value: Any) -> str:
        return json.dumps(value, separators=(",", ":")) + "\n"

    def update(kind: str, **fields: Any) -> str:
        params = {"sessionId": "3f786850-e387-450f-9ab8-36ed7e6dc881", "update": {"sessionUpdate": kind, **fields}}
        return line({"jsonrpc": "2.0", "method": "session/update", "params": params})

    def turn() -> str:
        said = (update("agent_message_chunk", content={"type": "text", "text": text(40)}) for _ in range(20))
        read = [{"type": "content", "content": {"type": "text", "text": text(8000)}}]
        return "".join(said) + update("tool_call_update", toolCallId=f"{dice.getrandbits(64):x}", content=read)

    writers: list[Callable[[], str]] = [turn, lambda: line({"role": "user", "content": text(4000)}), lambda: text(4000)]
    for (name, megabytes), more in zip(MEGABYTES.items(), writers, strict=True):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        with (folder / name).open("wb") as file:
            while file.tell() < megabytes * 1e6:
                file.write(more().encode())
    return [folder / name for name in MEGABYTES]


def _plain(files: list[Path], out: Path) -> Timing:
    patterns, deflate = re.compile("|".join(BASELINE.values()).encode()), zlib.compressobj(wbits=31)
    with _spent_by(psutil.Process()) as timing, out.open("wb") as packed:
        for path in files:
            with path.open("rb") as file:
                while chunk := file.read(1 << 20):
                    packed.write(deflate.compress(patterns.sub(b"[REDACTED]", chunk)))
        packed.write(deflate.flush())
    return timing


def _export(stage: Stage, task: int, service: psutil.Process) -> tuple[Timing, int]:
    """With the most memory that the service had meanwhile."""
    query, peak = "mutation($id: Int!) { exportAgain(taskId: $id, wait: true) { status redactions } }", 0
    with ThreadPoolExecutor(1) as thread, _spent_by(service) as timing:
        answer = thread.submit(stage.client.ask, query, id=task)
        while not answer.done():
            peak = max(peak, service.memory_info().rss)
            time.sleep(0.01)
    assert answer.result()["status"] == "DELIVERED" and answer.result()["redactions"] > 100, answer.result()
    return timing, peak


@contextmanager
def _spent_by(process: psutil.Process) -> Iterator[Timing]:
    """Each side does its work in one process, so the rest of the machine's CPU is left out."""
    before = process.cpu_times()
    with timed() as timing:
        yield timing
    after = process.cpu_times()
    timing.cpu = after.user + after.system - before.user - before.system


def _seconds(timing: Timing) -> str:
    return f"{timing.wall:.2f} s ({timing.cpu:.1f} s of CPU)"
