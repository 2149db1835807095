"""The operator goes on working, in git and in Harmonic, while a Task is under way."""

import shutil

import pytest

from tests.support.service import AGENT, Refusal, Task


def test_a_conflict_that_rerere_remembers_goes_to_the_agent_like_any_other(workspace, repo, gate):
    repo.git("config", "rerere.enabled", "true")
    repo.git("config", "rerere.autoUpdate", "true")
    task = workspace.task(f"(commit('a.txt', 'agent\\n'), {gate}) if turn == 1 else write('a.txt', 'both\\n')")
    gate.reached()
    repo.commit({"a.txt": "user\n"})
    with pytest.raises(AssertionError):
        repo.git("merge", task["branch"])
    repo.write("a.txt", "tried out\n")
    repo.git("commit", "-am", "Try it out")
    repo.git("reset", "--hard", "HEAD^")
    gate.open()
    task.ends()
    assert repo.read("a.txt") == "both\n"


def test_unusual_configuration_and_names_change_nothing(workspace, repo, gate):
    settings = """merge.ff=only merge.log=true pull.rebase=true diff.noprefix=true core.autocrlf=true color.ui=always
        status.showUntrackedFiles=no status.showStash=true commit.template=README.md commit.cleanup=strip
        rebase.autoStash=true branch.main.mergeOptions=--no-ff core.splitIndex=true"""
    for setting in settings.split():
        repo.git("config", *setting.split("="))
    repo.git("branch", "harmonic")
    workspace.check("test -f moved")
    name = ':é "*[x]\n-y'
    task = workspace.task(f"turn == 1 and (write({name!r}, 'x\\r\\n'), os.symlink('a.txt', 'link'), {gate})")
    gate.reached()
    repo.commit({"moved": ""})
    gate.open()
    task.ends()
    assert ((repo.path / name).read_bytes(), (repo.path / "link").is_symlink()) == (b"x\r\n", True)
    assert repo.git("log", "-1", "--format=%(trailers)") == f"Harmonic-Task: {task.id}"
    assert repo.branches == ["harmonic", "main"]


@pytest.mark.parametrize("how", ["--no-ff", "--ff-only"])
def test_reverting_a_task_that_the_user_merged_undoes_nothing_else(workspace, repo, how):
    workspace.set("review.required", True)
    task = workspace.task("commit('x', 'x')")
    repo.git("merge", how, "--no-edit", task.ends("REVIEW")["branch"])
    merge = repo.head
    repo.commit({"later": "mine"})
    task.send("acceptTask")
    assert task.ends()["mergeCommit"] == (merge if how == "--no-ff" else None)
    if how == "--no-ff":
        Task(workspace.service, task.send("revertTask")["id"]).ends()
        assert (repo.has("x"), repo.has("later")) == (False, True)


def test_a_post_merge_hook_that_hangs_does_not_make_a_merged_task_escalate(workspace, repo):
    workspace.set("git.timeoutSeconds", 3)
    repo.hook("post-merge", "test ! -d .git || sleep 60")
    assert workspace.task("commit('x', 'x')").ends()["mergeCommit"] == repo.head


def test_a_late_failure_of_cancelled_work_is_not_blamed_on_its_retry(workspace, repo, service, gate):
    merged = service.gate()
    workspace.check(f"test -f fixed || test ! -f moved || {{ {merged.shell}; false; }}")
    task = workspace.task(f"(commit('x', 'x'), {gate}) if turn == 1 else commit('fixed', '')")
    gate.reached()
    repo.commit({"moved": ""})
    gate.open()
    merged.reached()
    task.send("cancelTask")
    task.send("retryTask")
    task.until(lambda task: task["state"] in ("MERGING", "DONE"))
    merged.open()
    task.ends()
    assert task.outcomes == ["passed", "passed"]


def test_a_retry_goes_on_in_another_worktree_if_the_user_deleted_its_own(workspace, repo, gate):
    workspace.set("attempts.max", 1)
    other = workspace.task(f"commit('other', ''); {gate}")
    gate.reached()
    task = workspace.task("commit('x', 'x'); assert turn > 1")
    worktree = task.ends("ESCALATED")["worktree"]
    gate.open()
    other.ends()
    shutil.rmtree(worktree)
    task.send("retryTask")
    task.ends()
    assert repo.read("x") == "x"


def test_work_that_was_put_away_unchecked_cannot_be_accepted_into_the_base(workspace, repo, service, gate):
    service.add_harness(name := f"brief-{workspace.name}", [*AGENT, str(service.scripts)])
    workspace.check(gate.shell)
    task = workspace.task("commit('x', 'x')", harness=name)
    gate.reached()
    task.send("cancelTask")
    task.until(lambda task: task["keptRefs"])
    service.cli("harness", "remove", name)
    task.send("retryTask")
    task.ends("ESCALATED")
    with pytest.raises(Refusal, match="retry it"):
        task.send("acceptTask")


def test_a_member_that_is_retried_late_does_not_merge_under_its_epics_checks(workspace, repo, service, gate):
    epic = Task(service, service.json("epic", "add", "Checkout", "--workspace", workspace.name)["id"])
    workspace.set("epicChecks", [{"kind": "command", "name": "whole", "command": ["sh", "-c", gate.shell]}])
    late = workspace.task("commit('late', '')", epic=epic.id, draft=True)
    late.send("cancelTask")
    workspace.task("commit('one', '')", epic=epic.id)
    gate.reached()
    late.send("retryTask")
    late.until(lambda task: task["state"] == "DONE" or f"Epic {epic.id}" in (task["waitingOn"] or ""))
    gate.open()
    epic.ends()
    if late.until(lambda task: task["state"] != "MERGING")["state"] == "ESCALATED":
        late.send("retryTask")
    late.ends()
    assert repo.has("one") and repo.has("late")
