import pytest

from tests.support.repo import Repo
from tests.support.service import Refusal


def test_tasks_start_by_priority_then_by_what_they_unblock_then_by_age(workspace, tmp_path):
    workspace.set("autoRunner.enabled", False)
    workspace.set("limits.workspace", 1)

    def task(name, **fields):
        return workspace.task(f"sh('echo {name} >> {tmp_path}/order'); commit('{name}', 'x')", **fields)

    tasks = [task("low", priority="LOW"), task("old"), task("young"), task("blocker"), task("high", priority="HIGH")]
    tasks.append(task("blocked", blockers=[tasks[3].id], priority="LOW"))
    assert "The Auto-Runner is off" in tasks[0]["waitingOn"]
    workspace.set("autoRunner.enabled", True)
    for one in tasks:
        one.ends()
    assert (tmp_path / "order").read_text().split() == ["high", "blocker", "old", "young", "low", "blocked"]


def test_only_done_clears_a_blocker(workspace, repo):
    blocker = workspace.task("commit('x', 'x')", draft=True)
    blocked = workspace.task("commit('y', open('x').read())", blockers=[blocker.id])
    blocker.send("cancelTask")
    assert f"Blocked by #{blocker.id} (cancelled)" in blocked["waitingOn"]
    with pytest.raises(Refusal, match=f"waits for #{blocker.id}"):
        blocked.send("runTask")
    blocker.send("retryTask")
    blocked.ends()
    assert repo.read("y") == "x"


def test_a_cycle_of_blockers_is_refused(workspace):
    a = workspace.task(draft=True)
    b = workspace.task(blockers=[a.id], draft=True)
    c = workspace.task(blockers=[b.id], draft=True)
    for blocker, message in ((c, "which waits for it"), (a, "itself")):
        with pytest.raises(Refusal, match=message):
            a.send("editTask", f"input: {{blockers: [{blocker.id}]}}")
    assert a.get("blockers") == {"blockers": []}


def test_a_task_follows_its_workspace_until_it_pins_and_again_once_it_resets(workspace):
    following, pinned = workspace.task(draft=True), workspace.task(draft=True, model="mine")
    workspace.set("defaults.model", "shared")
    assert (following["model"], pinned["model"]) == ("shared", "mine")
    workspace.service.cli("task", "edit", pinned.id, "--reset", "model")
    assert pinned["model"] == "shared"


def test_a_running_task_cannot_be_edited(workspace, gate):
    task = workspace.task(f"{gate}")
    gate.reached()
    with pytest.raises(Refusal, match="is working") as refused:
        task.send("editTask", 'input: {prompt: "other"}')
    assert refused.value.code == "REFUSED"


def test_the_machine_limit_spans_workspaces_and_the_master_switch_stops_them_all(own_service, tmp_path):
    gate = own_service.gate()
    own_service.set("limits.machine", 2)
    own_service.cli("pause")
    one, two = (own_service.workspace(Repo.create(tmp_path / name)) for name in ("one", "two"))
    one.set("limits.workspace", 1)
    tasks = [where.task(f"{gate}; commit('{n}', 'x')") for n, where in enumerate((one, one, two, two))]
    assert "master switch is off" in tasks[0]["waitingOn"]
    tasks[3].send("runTask")
    gate.reached()
    own_service.cli("resume")
    gate.reached(by=2)
    assert [task["state"] for task in tasks] == ["WORKING", "READY", "READY", "WORKING"]
    assert "cap of 1" in tasks[1]["waitingOn"] and "limit of 2" in tasks[2]["waitingOn"]
    gate.open()
    for task in tasks:
        task.ends()


def test_a_harness_that_is_gone_escalates_with_no_attempt_and_no_fallback(workspace, service):
    service.add_harness("gone", ["no-such-agent"])
    task = workspace.task(harness="gone")
    assert "needs no-such-agent, which is missing" in task.ends("ESCALATED")["waitingOn"]
    assert task.outcomes == []
