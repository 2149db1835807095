"""The everyday commands, as a script would drive them."""

import json
import subprocess

import pytest

from tests.support.repo import Repo


def test_a_task_is_written_edited_run_retried_and_deleted(service, workspace, repo):
    def task(*words, code=0):
        return json.loads(service.cli("task", *words, "--json", cwd=repo.path, code=code))

    workspace.set("autoRunner.enabled", False)
    workspace.set("attempts.max", 1)
    workspace.check("grep -q 2 n.txt")
    script = service.script("commit('n.txt', str(turn))")
    first = task("add", "To be written", "--draft", "--priority", "high")["id"]
    second = task("add", "Afterwards", "--after", first)
    assert second["state"] == "ready" and f"#{first}" in second["waitingOn"]
    assert task("edit", first, "--prompt", script, "--reset", "priority")["priority"] == "normal"
    assert task("queue", first)["state"] == "ready"
    task("run", first)
    assert task("wait", first, code=1)["state"] == "escalated"
    assert task("cancel", second["id"])["state"] == "cancelled"
    workspace.set("autoRunner.enabled", True)
    task("retry", first, "--guidance", "Count on.")
    done = task("wait", first)
    assert [attempt["outcome"] for attempt in done["attempts"]] == ["failed", "passed"]
    assert "+2" in task("diff", first)["diff"]
    assert task("log", first)[0]["type"] == "task.created"
    task("delete", second["id"])
    assert [(t["id"], t["title"], t["state"]) for t in task("list")] == [(first, str(script), "done")]


def test_a_workspace_is_added_with_its_test_command_noticed_and_can_move(service, tmp_path):
    repo = Repo.create(tmp_path / "before", {"Makefile": "test:\n\ttrue\n"})
    added = service.json("workspace", "add", ".", "--name", "wanderer", cwd=repo.path)
    assert added == {"name": "wanderer", "path": str(repo.path), "baseBranch": "main", "detectedCheck": "make test"}
    moved = service.json("workspace", "move", "wanderer", repo.path.rename(tmp_path / "after"))
    assert moved["path"] == str(tmp_path / "after") and moved in service.json("workspace", "list")


def test_config_takes_json_or_bare_text_and_unset_inherits_again(service, workspace):
    def config(*words):
        return service.json("config", *words, "--workspace", workspace.name)

    assert config("set", "attempts.max", "5")["value"] == 5
    assert config("set", "defaults.model", "4.5")["value"] == "4.5"
    assert config("get", "attempts.max") == 5
    assert config("unset", "attempts.max")["value"] == 3
    sources = {setting["key"]: setting["source"].lower() for setting in config("list")}
    assert [sources[f"defaults.{key}"] for key in ("model", "harness", "priority")] == [
        "workspace",
        "global",
        "default",
    ]


def test_what_follows_two_dashes_is_a_command_word_for_word(service, workspace):
    command = ["my-agent", "--acp", "--json", "-w", "two words", "--help", "--version", "--", "[1]", ""]
    assert service.json("harness", "add", "verbatim", "--", *command)["command"] == command
    assert "verbatim" not in [harness["name"] for harness in service.json("harness", "remove", "verbatim")]
    workspace.check("true", "first")
    checks = service.json("check", "add", "tests", "--workspace", workspace.name, "--", "pytest", "-x", "-h")
    assert checks[-1]["command"] == ["pytest", "-x", "-h"]
    assert [c["name"] for c in service.json("check", "order", "tests", "-w", workspace.name)] == ["tests", "first"]
    assert [c["name"] for c in service.json("check", "remove", "tests", "-w", workspace.name)] == ["first"]


def test_events_are_printed_one_object_a_line(service, workspace):
    position, task = service.ask("{ position }"), workspace.task(draft=True)
    events = [json.loads(line) for line in service.cli("events", "--after", position, "--json").splitlines()]
    assert [(e["type"], e["actor"]) for e in events if e["taskId"] == task.id] == [("task.created", "operator")]
    assert all(event["position"] > position and event["at"] for event in events)


@pytest.mark.parametrize(
    ("line", "code", "cause"),
    [
        ("tsak list", 2, "task"),
        ("task show", 2, "ID"),
        ("task show one", 2, "one"),
        ("task add p --priority urgent", 2, "high"),
        ("task list --colour", 2, "--colour"),
        ("run p --set attempts.max", 2, "NAME=VALUE"),
        ("task show 999999", 1, "no Task 999999"),
        ("task add p", 1, "--workspace"),
        ("config set attempts.mx 2", 1, "Did you mean 'attempts.max'"),
        ("config set attempts.max -1", 1, "attempts.max cannot be"),
        ("config set defaults.harness nobody", 1, "no Harness 'nobody'"),
        ("config set defaults.model caf\udce9", 1, "not UTF-8"),
        ("start --data-dir /dev/null", 1, "Choose another --data-dir"),
        ("workspace add /no/such/place", 1, "/no/such/place"),
    ],
)
def test_a_mistake_gets_one_line_and_its_exit_code(service, line, code, cause):
    said = service.cli(*line.split(), code=code)
    assert said.startswith("harmonic: ") and said.count("\n") == 1 and cause in said


def test_bash_completes_a_subcommand(service):
    ask = 'COMP_WORDS=(harmonic task ca); COMP_CWORD=2; $(complete -p harmonic | sed "s/.*-F //; s/ .*//")'
    script = f'{service.cli("completion", "bash")}\n{ask}; echo "${{COMPREPLY[@]}}"'
    assert subprocess.run(["bash"], input=script, capture_output=True, text=True).stdout == "cancel\n"
