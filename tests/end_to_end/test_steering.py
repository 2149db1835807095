from pathlib import Path

import pytest

from tests.support.service import Refusal, Task
from tests.support.waiting import alive, eventually

DELIVERY = "steers { text deliveredAt }"


def test_a_steer_goes_into_the_running_turn_where_the_harness_can(workspace, repo, gate):
    task = workspace.task(f"{gate}; commit('heard', steers.get())", harness="able")
    gate.reached()
    workspace.service.cli("task", "steer", task.id, "Use {braces} and tabs")
    eventually(lambda: task.get(DELIVERY)["steers"][0]["deliveredAt"])
    gate.open()
    task.ends()
    assert "Use {braces} and tabs" in repo.read("heard")
    assert len(task.script.turns) == 1 and task.told("delivered mid-turn")


def test_otherwise_a_steer_is_the_next_turn_of_the_same_session(workspace, repo, gate):
    task = workspace.task(f"{gate}; commit(f'turn{{turn}}', prompt)")
    gate.reached()
    task.send("steerTask", 'text: "Also the docs"')
    assert task.get(DELIVERY)["steers"] == [{"text": "Also the docs", "deliveredAt": None}]
    gate.open()
    task.ends()
    assert "Also the docs" in repo.read("turn2") and str(task.script) not in repo.read("turn2")
    assert (len({turn["pid"] for turn in task.script.turns}), task.outcomes) == (1, ["passed"])


def test_a_steer_during_the_checks_gets_a_turn_and_the_checks_run_again(workspace, repo, gate, tmp_path):
    workspace.check(f"{gate.shell}; touch junk; ls turn* >> {tmp_path}/checked")
    task = workspace.task("commit(f'turn{turn}', prompt)")
    gate.reached()
    task.send("steerTask", 'text: "One more thing"')
    gate.open()
    task.ends()
    assert "One more thing" in repo.read("turn2") and not repo.has("junk")
    assert (tmp_path / "checked").read_text().split() == ["turn1", "turn1", "turn2"]


def test_a_steer_and_the_session_survive_a_restart(own_service, repo):
    gate = own_service.gate()
    task = own_service.workspace(repo).task(f"{gate}; commit('heard', prompt)", harness="able", model="small")
    gate.reached()
    task.send("steerTask", 'text: "Remember me"')
    own_service.restart("kill")
    gate.open()
    task.ends()
    first, second = task.script.turns
    assert (second["opened"], second["id"], second["model"]) == ("session/load", first["id"], "small")
    assert "Remember me" in repo.read("heard")


@pytest.mark.parametrize("harness", ["able", "scripted"])
def test_a_pause_ends_the_turn_frees_the_slot_and_resumes_the_same_attempt(workspace, repo, gate, harness):
    workspace.set("limits.workspace", 1)
    stop = "commit('told', steers.get())" if harness == "able" else "pass"
    task = workspace.task(f"if turn == 1:\n    {gate}; {stop}\nelse:\n    commit('x', 'x')", harness=harness)
    (agent,) = gate.reached()
    assert "pauses when" in task.send("pauseTask")["waitingOn"]
    gate.open()
    assert "harmonic task resume" in task.ends("PAUSED")["waitingOn"]
    workspace.task("commit('other', 'x')").ends()
    eventually(lambda: not alive(agent))
    task.send("resumeTask")
    task.ends()
    assert task.outcomes == ["passed"] and repo.has("told") == (harness == "able")
    assert (str(task.script) in task.script.prompts[1]) == (harness == "scripted")


def test_what_the_operator_edits_during_a_pause_is_kept_and_checked(workspace, repo, gate):
    workspace.check(f"{gate.shell}; touch junk", "first")
    workspace.check("test -f by-hand", "second")
    task = workspace.task("turn == 1 and write('x', 'x')")
    gate.reached()
    task.send("pauseTask")
    gate.open()
    Path(task.ends("PAUSED")["worktree"], "by-hand").write_text("mine")
    task.send("resumeTask")
    task.ends()
    assert (repo.read("by-hand"), repo.has("junk"), task.outcomes) == ("mine", False, ["passed"])


def test_the_review_gate_holds_the_work_until_it_is_accepted(workspace, repo):
    workspace.set("review.required", True)
    task = workspace.task("commit('x', 'one\\ntwo\\n' if turn == 1 else 'better')")
    assert "needs your review" in task.ends("REVIEW")["waitingOn"]
    assert not repo.has("x") and "+two" in workspace.service.cli("task", "diff", task.id)
    workspace.service.cli("task", "reject", task.id, "Too plain", "--comment", "x:2:Why two?")
    task.ends("REVIEW")
    assert all(text in task.script.prompts[1] for text in ("Too plain", "x:2", "Why two?"))
    task.send("acceptTask")
    task.ends()
    assert (repo.read("x"), task.outcomes) == ("better", ["rejected", "passed"])
    events = workspace.service.cli("events", "--json").splitlines()
    assert all('"actor": "operator"' in line for line in events if "task.accepted" in line or "task.rejected" in line)


def test_accept_overrides_the_failed_check_and_goes_on_from_the_next(workspace, repo, tmp_path):
    workspace.set("attempts.max", 1)
    workspace.check("false", "flaky")
    workspace.check(f"echo ran >> {tmp_path}/next", "next")
    task = workspace.task("write('x', 'x')")
    task.ends("ESCALATED")
    repo.commit({"moved": ""})
    task.send("acceptTask")
    assert task.ends()["verified"] is False
    assert (repo.has("x"), (tmp_path / "next").read_text()) == (True, "ran\nran\n")


def test_accept_overrides_a_check_that_failed_on_the_merged_tree(workspace, repo, gate):
    workspace.set("attempts.max", 1)
    workspace.check("test ! -f moved")
    task = workspace.task(f"commit('x', 'x'); {gate}")
    gate.reached()
    repo.commit({"moved": ""})
    gate.open()
    task.ends("ESCALATED")
    task.send("acceptTask")
    assert task.ends()["verified"] is False and repo.has("x")


def test_accepting_that_nothing_was_needed_merges_nothing(workspace, repo):
    task = workspace.task("say('Already fixed.')")
    task.ends("ESCALATED")
    task.send("acceptTask")
    assert task.ends()["mergeCommit"] is None
    assert (repo.merges(), repo.branches) == ([], ["main"])


def test_a_warm_session_is_reused_only_on_the_same_route(workspace):
    workspace.set("attempts.max", 2)
    workspace.check("false")
    task = workspace.task("commit('x', str(turn))", harness="able")
    task.ends("ESCALATED")
    workspace.service.cli("task", "edit", task.id, "--set", "attempts.max=1")
    workspace.service.cli("task", "retry", task.id, "--model", "large")
    task.ends("ESCALATED")
    workspace.service.cli("task", "retry", task.id, "--model", "larger", "--now", "--keep-session")
    task.ends("ESCALATED")
    opened = [(turn["opened"].removeprefix("session/"), turn["model"]) for turn in task.script.turns]
    assert opened == [("new", None), ("load", None), ("new", "large"), ("load", "larger")]
    assert task.told("Route changed from able to able, large")


def test_retry_now_goes_on_although_automatic_running_is_off(workspace):
    task = workspace.task("turn > 1 and commit('x', 'x')")
    task.ends("ESCALATED")
    workspace.set("autoRunner.enabled", False)
    task.send("retryTask", "now: true")
    task.ends()


def test_close_stops_a_task_and_keeps_its_work(workspace, repo, gate):
    task = workspace.task(f"commit('x', 'x'); {gate}")
    gate.reached()
    assert task.send("closeTask")["state"] == "CANCELLED"
    assert task.until(lambda task: task["keptRefs"]) and task.told("Closed")


def test_revert_undoes_a_merge_through_the_checks_with_no_agent(workspace, repo):
    workspace.check("true")
    task = workspace.task("commit('x', 'x')")
    task.ends()
    undo = Task(workspace.service, task.send("revertTask")["id"])
    assert undo.ends()["verified"]
    assert (repo.has("x"), len(repo.merges()), len(task.script.turns)) == (False, 2, 1)
    with pytest.raises(Refusal, match="already reverts"):
        task.send("revertTask")


def test_a_revert_that_conflicts_goes_to_an_agent(workspace, repo):
    task = workspace.task("commit('a.txt', 'agent' if turn == 1 else 'undone by hand')")
    merge = task.ends()["mergeCommit"]
    repo.commit({"a.txt": "user"})
    Task(workspace.service, task.send("revertTask")["id"]).ends()
    assert repo.read("a.txt") == "undone by hand" and merge in task.script.prompts[1]


def test_a_setting_can_deny_a_kind_of_tool_or_send_it_to_the_operator(workspace, repo):
    workspace.set("permissions.unattended", {"fetch": "deny", "execute": "ask"})
    task = workspace.task("""
        options = [{'optionId': 'yes', 'kind': 'allow_once'}, {'optionId': 'no', 'kind': 'reject_once'}]
        calls = [{'toolCallId': kind, 'kind': kind} for kind in ('read', 'fetch', 'execute')]
        answers = [ask('session/request_permission', toolCall=call, options=options) for call in calls]
        commit('x', ' '.join(answer['result']['outcome']['optionId'] for answer in answers))
    """)
    task.waits_for("asks to use a tool (execute)")
    workspace.service.cli("task", "allow", task.id)
    task.ends()
    assert repo.read("x") == "yes no yes"


def test_a_pause_between_two_checks_does_not_cost_the_second_what_the_first_built(workspace, gate):
    workspace.check(f"{gate.shell}; touch built", "build")
    workspace.check("test -f built", "tests")
    task = workspace.task("turn == 1 and commit('x', 'x')")
    gate.reached()
    task.send("pauseTask")
    gate.open()
    task.ends("PAUSED")
    task.send("resumeTask")
    task.ends()
    assert task.outcomes == ["passed"]
