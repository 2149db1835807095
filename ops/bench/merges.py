"""The merge workload, beside the git loop: the same Tasks done one after another with nothing but git."""

import json
import os
import shutil
import subprocess
from collections.abc import Callable, Iterator
from pathlib import Path

from ops.bench.measure import Figure, Timing, median, timed
from ops.demo.stage import Stage, git, make_repository, scripted_agent

TASKS = 40
TARGETS = {200: 0.7, 20_000: 3.0}


def measure(scratch: Path, runs: int) -> Iterator[Figure]:
    rules = [{"when": [_prompt(n)], "write": {f"task-{n}.txt": f"{n}\n"}, "commit": _prompt(n)} for n in range(TASKS)]
    agent = scripted_agent(scratch / "script.json", rules)
    for files, target in TARGETS.items():
        texts = {f"{n // 100}/{n}.txt": f"{n:>63}\n" * 16 for n in range(files)}
        original = make_repository(scratch / f"original-{files}", texts)
        git(original, "gc", "--quiet")
        pairs = [[_on_a_clone(work, original, agent) for work in (_git_loop, _harmonic)] for _ in range(runs)]
        loop, ours = (median(timings) for timings in zip(*pairs, strict=True))
        ratio = loop.wall / ours.wall
        yield Figure(f"Git loop, {files:,} files", _rate(loop))
        yield Figure(f"Merge workload, {files:,} files", _rate(ours))
        yield Figure("  as a multiple of the git loop", f"{ratio:.2f}", f"at least {target}", ratio >= target)


def _on_a_clone(work: Callable[[Path, list[str]], Timing], original: Path, agent: list[str]) -> Timing:
    place = original.with_name("run")
    repository = shutil.copytree(original, place / "repository")
    git(repository, "status")
    os.sync()
    timing = work(repository, agent)
    assert len(git(repository, "rev-list", "--first-parent", "--merges", "main").split()) == TASKS
    shutil.rmtree(place)
    return timing


def _git_loop(repository: Path, agent: list[str]) -> Timing:
    worktree = repository.with_name("worktree")
    with timed() as timing:
        for number in range(TASKS):
            git(repository, "worktree", "add", "-b", "task", str(worktree))
            prompt = {"prompt": [{"type": "text", "text": _prompt(number)}]}
            calls = [{"id": 1, "method": method, "params": prompt} for method in _ONE_TURN]
            requests = "".join(json.dumps(call) + "\n" for call in calls)
            subprocess.run(agent, cwd=worktree, input=requests, text=True, capture_output=True, check=True)
            subprocess.run(["true"], cwd=worktree, check=True)
            git(repository, "merge", "--no-ff", "--no-edit", "task")
            git(repository, "worktree", "remove", str(worktree))
            git(repository, "branch", "-d", "task")
    return timing


_ONE_TURN = ("initialize", "session/new", "session/prompt")


def _harmonic(repository: Path, agent: list[str]) -> Timing:
    stage = Stage(repository.with_name("data"), agent)
    try:
        workspace, done = stage.add_workspace(repository, ["true"]), 0
        with timed() as timing:
            for number in range(TASKS):
                stage.add_task(workspace, _prompt(number))
            for event in stage.client.stream("/events?after=0"):
                assert event["type"] not in ("task.escalated", "attempt.failed"), event
                if (done := done + (event["type"] == "task.done")) == TASKS:
                    break
        return timing
    finally:
        stage.stop()


def _prompt(number: int) -> str:
    return f"Add file {number}."


def _rate(timing: Timing) -> str:
    return f"{60 * TASKS / timing.wall:,.0f} a minute ({timing.wall:.1f} s, {timing.cpu:.1f} s of CPU)"
