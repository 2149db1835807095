"""`harmonic run` and `harmonic demo`, as a newcomer meets them."""

import json
import shutil
import signal
import subprocess

import psutil

from tests.support.repo import Repo
from tests.support.service import AGENT, HARMONIC, Task

SHADOWS = {f"{name}/__init__.py": "raise SystemExit('the wrong package')" for name in ("api", "domain", "ops")}


def follow(service, repo, *words):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "stdin": subprocess.DEVNULL}
    return subprocess.Popen([*HARMONIC, "run", *words], cwd=repo.path, env=service.env, text=True, **pipes)


def test_from_nothing_it_starts_the_service_asks_for_an_agent_and_then_merges(new_service, tmp_path):
    repo = Repo.create(tmp_path / "shop", {"notes.txt": "old\n", **SHADOWS})
    repo.write("notes.txt", "my own edit\n")
    (bare := tmp_path / "bin").mkdir()  # A PATH on which no agent of this machine's can be found.
    for program in filter(shutil.which, ("git", "sh", "unshare", "setpriv")):
        (bare / program).symlink_to(shutil.which(program))
    service = new_service(env={"PATH": str(bare)})

    said = service.cli("run", "Fix it", cwd=repo.path, code=1)
    assert "No agent is installed" in said and "npm install" in said and said.count("\n") == 1
    assert service.json("workspace", "list") == []
    service.cli("harness", "add", "scripted", "--", *AGENT, service.scripts)
    service.cli("stop")

    script = service.script("say('Writing the fix.'); commit('fix.txt', 'fixed')")
    shown = service.cli("run", script, "--check", "test -f fix.txt && echo fine", cwd=repo.path / "api")
    assert "Started Harmonic" in shown and "│ Writing the fix." in shown and "│ fine" in shown
    assert shown.endswith("Task 1 is done.\n")
    assert (repo.read("fix.txt"), len(repo.merges())) == ("fixed", 1)
    assert (repo.read("notes.txt"), repo.status) == ("my own edit\n", [" M notes.txt"])
    assert service.json("task", "show", 1)["verified"] is True


def test_progress_shows_while_the_agent_works_and_ctrl_c_leaves_the_task_going(service, repo, gate):
    script = service.script(f"say('Thinking it over.\\n'); {gate}; commit('new.txt', 'new')")
    with follow(service, repo, str(script)) as run:
        task_id = int(run.stdout.readline().split()[1].rstrip(":"))
        assert any("Thinking it over." in line for line in run.stdout)
        run.send_signal(signal.SIGINT)
        assert f"harmonic task cancel {task_id}" in run.communicate()[1]
    assert run.returncode == 130
    gate.open()
    Task(service, task_id).ends()


def test_it_exits_with_1_and_merges_nothing_when_the_check_never_passes(service, repo):
    script, before = service.script("commit('new.txt', 'new')"), repo.head
    options = ("--check", "exit 3", "--set", "attempts.max=1", "--json")
    task = json.loads(service.cli("run", script, *options, cwd=repo.path, code=1))
    assert (task["state"], repo.head) == ("escalated", before)
    assert "exit code 3" in task["waitingOn"]


def test_it_merges_into_the_branch_you_are_on_even_when_automatic_running_is_off(service, workspace, repo):
    workspace.set("autoRunner.enabled", False)
    repo.git("switch", "-qc", "feature")
    script = service.script("commit('new.txt', 'new')")
    assert service.json("run", "-", stdin=f"\ufeff{script}", cwd=repo.path)["workspace"] == workspace.name
    assert (len(repo.merges("feature")), repo.merges("main"), script.prompts) == (1, [], [str(script)])


def test_outside_a_repository_it_starts_nothing(new_service, tmp_path):
    service = new_service()
    assert "not in a git repository" in service.cli("run", "Fix it", cwd=tmp_path, code=1)
    assert not service.data_dir.exists()


def test_the_demo_merges_its_tasks_and_leaves_nothing_behind(new_service, tmp_path):
    (scratch := tmp_path / "tmp").mkdir()
    service = new_service(env={"TMPDIR": str(scratch)})
    shown = service.json("demo")
    assert shown["agent"] == "scripted" and {task["state"] for task in shown["tasks"]} == {"done"}
    assert ["failed", "passed"] in [[attempt["outcome"] for attempt in task["attempts"]] for task in shown["tasks"]]
    assert any(task["blockers"] for task in shown["tasks"])
    assert list(scratch.iterdir()) == [] and not service.data_dir.exists()
    commands = [" ".join(process.info["cmdline"] or ()) for process in psutil.process_iter(["cmdline"])]
    assert [command for command in commands if str(scratch) in command and " serve " not in command] == []
