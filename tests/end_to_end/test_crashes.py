"""A mixed workload, with the service, Postgres or an agent killed at seeded random instants.

`make soak` runs more rounds of it.
"""

import contextlib
import os
import random
import signal
import time

import psutil
import pytest

from tests.support import database
from tests.support.service import Task
from tests.support.waiting import alive, eventually

KILLS_A_ROUND = 5
ROUNDS = int(os.environ.get("SOAK_ROUNDS", "1"))

# It may be cut short anywhere and played again, as a real agent would be.
WORK = """
    if 'conflicts' in prompt:
        for path in sh('git diff --name-only --diff-filter=U').split():
            lines = open(path).read().splitlines()
            write(path, ''.join(f'{{line}}\\n' for line in sorted(set(lines)) if line[0] not in '<=>'))
    else:
        time.sleep(0.2)
        write('{name}.txt', 'x')
        if {shared} and '{name}' not in open('shared').read():
            write('shared', open('shared').read() + '{name}\\n')
        {commits} and sh('git add -A && git commit --allow-empty -m {name}')
"""


@pytest.mark.parametrize("seed", range(ROUNDS))
def test_whatever_is_killed_each_task_merges_once_and_nothing_is_lost_or_left(own_service, repo, tmp_path, seed):
    service, chance = own_service, random.Random(seed)
    repo.commit({"shared": "first\n"})
    repo.write("a.txt", "the user's edit")
    first_commit, workspace = repo.head, service.workspace(repo)
    workspace.set("attempts.max", 20)
    workspace.check(f"git add -A && git write-tree >> {tmp_path}/passed")
    for key, value in {"enabled": True, "directory.enabled": True, "directory.path": f"{tmp_path}/exports"}.items():
        workspace.set(f"export.{key}", value)
    epic = Task(service, service.json("epic", "add", "All", "--workspace", workspace.name)["id"])

    def add(number, **fields):
        source = WORK.format(name=f"task{number}", shared=number % 4 == 0, commits=number % 3 > 0)
        return workspace.task(source, **fields)

    members = [add(number, epic=epic.id, draft=True) for number in (101, 102)]
    for member in members:
        member.send("queueTask")
    tasks = []
    for _ in range(KILLS_A_ROUND):
        tasks += [add(len(tasks) + offset) for offset in range(3)]
        time.sleep(chance.uniform(0, 1.5))
        victim = chance.choice(["service", "service", "service", "postgres", "agent"])
        if victim == "service":
            service.restart("kill")
        elif victim == "postgres":
            old = database.postgres_pid(service)
            os.kill(old, signal.SIGKILL)
            eventually(lambda old=old: _answers(service) and database.postgres_pid(service) != old)
        for agent in _agents(service)[:1] if victim == "agent" else ():
            with contextlib.suppress(psutil.NoSuchProcess):
                agent.kill()

    eventually(lambda: _answers(service))
    for task in (*tasks, *members, epic):
        task.ends()
    merged = repo.git("log", "--merges", "--format=%(trailers:key=Harmonic-Task,valueonly)", "main").split()
    assert sorted(map(int, merged)) == sorted(task.id for task in (*tasks, *members, epic))
    assert all(repo.has(f"task{number}.txt") for number in (*range(len(tasks)), 101, 102))
    assert set(repo.read("shared").split()) == {"first", *(f"task{n}" for n in range(0, len(tasks), 4))}
    stood_on = repo.git("reflog", "--format=%H %T", "main").partition(f"\n{first_commit}")[0].split()[1::2]
    assert set(stood_on) <= set((tmp_path / "passed").read_text().split())
    assert (repo.status, repo.read("a.txt"), repo.branches) == ([" M a.txt"], "the user's edit", ["main"])
    assert not list((service.data_dir / "worktrees").rglob("*.lease")) and not _agents(service)
    eventually(lambda: len(list(tmp_path.glob("exports/*/*.tar.gz"))) >= len(merged))
    eventually(lambda: not service.ask("{ inbox { nodes { id } } }")["nodes"] and _settled(service))
    assert len(list(tmp_path.glob("exports/*/*.tar.gz"))) == len(merged)
    live = database.view_rows(service)
    service.ask("mutation { rebuild }")
    assert database.view_rows(service) == live
    assert service.json("audit", "verify")["intact"]


def test_a_kill_while_the_worktree_is_checked_out_leaves_no_second_branch(own_service, repo, tmp_path):
    repo.hook("post-checkout", f"mkdir {tmp_path}/reached && sleep 60; true")
    task = own_service.workspace(repo).task("write('new.txt', 'x')")
    eventually((tmp_path / "reached").exists)
    own_service.restart("kill")
    task.ends()
    assert repo.has("new.txt") and repo.branches == ["main"]


def _agents(service):
    found = psutil.process_iter(["cmdline"])
    return [one for one in found if str(service.scripts) in (one.info["cmdline"] or ()) and alive(one.pid)]


def _answers(service):
    with contextlib.suppress(Exception):
        return all(service.ask("{ tasks(first: 1) { nodes { id } } }") for _ in range(10))
    return False


def _settled(service):
    before = service.ask("{ position }")
    time.sleep(0.5)
    return _answers(service) and service.ask("{ position }") == before
