import pytest

from tests.support.service import Refusal, Task
from tests.support.waiting import eventually


@pytest.fixture
def epic(workspace):
    script = workspace.service.script("commit('fixed', prompt)")
    made = workspace.service.json("epic", "add", "Checkout", "--description", script, "--workspace", workspace.name)
    return Task(workspace.service, made["id"], script)


def epic_check(workspace, line):
    workspace.set("epicChecks", [{"kind": "command", "name": "whole", "command": ["sh", "-c", line]}])


def test_members_merge_into_the_epics_branch_and_the_whole_lands_as_one_merge(workspace, repo, epic, gate):
    epic_check(workspace, "test -f one && test -f two")
    first = workspace.task("commit('one', '1')", epic=epic.id, draft=True)
    second = workspace.task(f"commit('two', open('one').read()); {gate}", epic=epic.id, blockers=[first.id])
    outsider = workspace.task("commit('three', open('two').read())", blockers=[first.id])
    first.send("queueTask")
    gate.reached()
    assert (repo.has("one"), repo.git("show", f"epic/{epic.id}:one"), outsider["state"]) == (False, "1", "READY")
    assert f"waits for its Members: #{second.id}" in epic["waitingOn"]
    gate.open()
    assert epic.ends()["verified"]
    outsider.ends()
    assert repo.merges()[1] == f"Merge Epic {epic.id}: Checkout"
    assert (repo.read("three"), len(repo.merges()), repo.branches, epic.script.turns) == ("1", 2, ["main"], [])
    shown = workspace.service.json("epic", "show", epic.id)
    assert [(member["id"], member["state"]) for member in shown["members"]] == [(first.id, "done"), (second.id, "done")]
    assert epic.id not in [task["id"] for task in workspace.service.json("task", "list", "-w", workspace.name)]


def test_a_member_starts_on_an_epic_branch_that_was_refreshed_from_the_base(workspace, repo, epic):
    later = workspace.task("commit('two', open('news').read())", epic=epic.id, draft=True)
    workspace.task("commit('one', '1')", epic=epic.id).ends()
    repo.commit({"news": "new"})
    later.send("queueTask")
    epic.ends()
    assert repo.read("two") == "new" and epic.told("Refreshed from the base")


def test_a_refresh_that_conflicts_goes_to_an_agent_and_is_shown_if_that_fails(workspace, repo, epic, service):
    helper = service.script("pass")
    service.cli("task", "edit", epic.id, "--title", str(helper))
    later = workspace.task("commit('two', '2')", epic=epic.id, draft=True)
    workspace.task("commit('a.txt', 'member\\n')", epic=epic.id).ends()
    repo.commit({"a.txt": "user\n"})
    later.send("queueTask")
    later.ends()
    refresh = Task(service, epic.get("epic { members }")["epic"]["members"][-1])
    refresh.ends("ESCALATED")
    assert f"#{refresh.id} (escalated)" in epic["waitingOn"] and epic.told("The Refresh conflicts in a.txt")
    helper.rewrite("write('a.txt', 'both\\n')")
    refresh.send("retryTask")
    epic.ends()
    assert (repo.read("a.txt"), repo.has("two"), epic.script.turns) == ("both\n", True, [])


def test_a_conflict_between_the_epic_and_its_base_goes_to_an_agent(workspace, repo, epic, gate):
    epic.script.rewrite("write('a.txt', 'both\\n')")
    workspace.task(f"commit('a.txt', 'member\\n'); {gate}", epic=epic.id)
    gate.reached()
    repo.commit({"a.txt": "user\n"})
    gate.open()
    epic.ends()
    assert (repo.read("a.txt"), epic.outcomes) == ("both\n", ["passed"])


def test_a_failed_verification_starts_a_fixing_agent(workspace, repo, epic):
    epic_check(workspace, "test -f fixed || { echo the parts do not fit; exit 1; }")
    workspace.task("commit('one', '1')", epic=epic.id)
    epic.ends()
    assert epic.outcomes == ["failed", "passed"] and "the parts do not fit" in repo.read("fixed")


def test_an_escalated_member_holds_the_epic_and_a_cancelled_one_does_not(workspace, repo, epic):
    stuck = workspace.task("pass", epic=epic.id)
    workspace.task("commit('one', '1')", epic=epic.id).ends()
    stuck.ends("ESCALATED")
    assert f"#{stuck.id} (escalated)" in epic["waitingOn"] and not repo.has("one")
    stuck.send("cancelTask")
    epic.ends()
    assert repo.has("one")


def test_an_epic_of_direct_members_has_no_branch_and_finishes_in_place(workspace, repo, epic, tmp_path):
    epic_check(workspace, f"pwd > {tmp_path}/where")
    workspace.task("commit('one', '1')", epic=epic.id, isolation="DIRECT")
    assert epic.ends()["mergeCommit"] is None
    assert ((tmp_path / "where").read_text().strip(), repo.merges()) == (str(repo.path), [])


def test_a_branch_of_the_epics_name_that_holds_other_work_is_not_taken_over(workspace, repo, epic):
    repo.git("switch", "-c", f"epic/{epic.id}")
    repo.commit({"theirs": ""})
    repo.git("switch", "main")
    assert "Rename it" in workspace.task("commit('one', '1')", epic=epic.id).ends("ESCALATED")["waitingOn"]


def test_a_branch_that_was_just_cut_for_another_epic_is_not_shared(workspace, repo, epic):
    repo.git("update-ref", "-m", "harmonic: Cut for Epic 0", f"refs/heads/epic/{epic.id}", "main")
    member = workspace.task("commit('one', '1')", epic=epic.id)
    assert "another Epic's" in member.ends("ESCALATED")["waitingOn"]
    repo.git("branch", "-D", f"epic/{epic.id}")
    repo.git("update-ref", "-m", f"harmonic: Cut for Epic {epic.id}", f"refs/heads/epic/{epic.id}", "main")
    member.send("retryTask")
    epic.ends()


def test_a_task_whose_blocker_joins_an_epic_waits_for_the_whole_unless_it_joins_too(workspace, repo, epic, service):
    first = workspace.task("commit('one', '1')", draft=True)
    second, outsider = (workspace.task(f"commit('{n}', open('one').read())", blockers=[first.id]) for n in "23")
    service.cli("epic", "join", epic.id, first.id)
    eventually(lambda: all(f"#{epic.id} " in task["waitingOn"] for task in (second, outsider)), "the wait for the Epic")
    service.cli("epic", "join", epic.id, second.id)
    first.send("queueTask")
    outsider.ends()
    assert (repo.read("2"), repo.read("3"), len(repo.merges())) == ("1", "1", 2)


def test_a_member_cannot_wait_for_its_own_epic(workspace, epic):
    with pytest.raises(Refusal, match="would wait for"):
        workspace.task(epic=epic.id, blockers=[epic.id])


def test_the_branch_can_be_left_instead_of_merged(workspace, repo):
    workspace.set("merge.fate", "leave-branch")
    (ref,) = workspace.task("commit('x', 'x')").ends()["keptRefs"]
    assert (repo.git("show", f"{ref}:x"), repo.merges()) == ("x", [])
