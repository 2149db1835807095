"""The operator goes on working, in git and in Harmonic, while a Task is under way."""

import os
import shutil

import pytest

from tests.support.repo import Repo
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


def test_cancelling_stops_the_check_on_the_merged_tree_and_a_retry_is_not_blamed(workspace, repo, service, gate):
    merged = service.gate()
    workspace.check(f"test -f fixed || test ! -f moved || {{ {merged.shell}; false; }}")
    task = workspace.task(f"(commit('x', 'x'), {gate}) if turn == 1 else commit('fixed', '')")
    gate.reached()
    repo.commit({"moved": ""})
    gate.open()
    (check,) = merged.reached()
    task.send("cancelTask")
    task.send("retryTask")
    task.ends()
    assert task.outcomes == ["passed", "passed"]
    with pytest.raises(ProcessLookupError):
        os.kill(check, 0)


def test_what_a_reviewer_commits_to_the_branch_is_checked_and_merged(workspace, repo, tmp_path):
    workspace.set("review.required", True)
    workspace.check(f"cat x >> {tmp_path}/checked")
    task = workspace.task("commit('x', 'first,')")
    repo.git("switch", task.ends("REVIEW")["branch"])
    repo.commit({"x": "touched up"})
    repo.git("switch", "main")
    task.send("acceptTask")
    task.ends("REVIEW")
    task.send("acceptTask")
    task.ends()
    assert (repo.read("x"), (tmp_path / "checked").read_text()) == ("touched up", "first,touched up")


def test_a_commit_made_during_the_checks_is_kept_and_does_not_stand_in_for_the_work(workspace, repo):
    workspace.check("touch junk && git add junk && git commit -m junk")
    (ref,) = workspace.task("write('x', 'work')").ends()["keptRefs"]
    assert (repo.read("x"), repo.has("junk"), repo.git("log", "-1", "--format=%s", ref)) == ("work", False, "junk")


@pytest.mark.parametrize("path", ["a.txt", "notes/new"])
def test_a_direct_agents_edit_counts_where_the_user_had_edits_already(workspace, repo, path):
    repo.write("a.txt", "mine")
    repo.write("notes/old", "mine")
    task = workspace.task(f"write({path!r}, 'mended')", isolation="DIRECT")
    task.ends()
    diff = workspace.service.cli("task", "diff", task.id)
    assert ("+mended" in diff, "mine" in diff, len(task.script.turns)) == (True, False, 1)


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


@pytest.mark.parametrize("how", ["clone --depth=1 URL", "clone --filter=tree:0 URL", "worktree add -b fé/#1@x'y"])
def test_a_shallow_partial_or_linked_checkout_rebases_merges_and_reverts(service, repo, tmp_path, gate, how):
    repo.commit({"a.txt": "second"})
    repo.git("config", "uploadpack.allowFilter", "true")
    repo.git(*[repo.path.as_uri() if word == "URL" else word for word in how.split()], str(tmp_path / "other"))
    other = Repo(tmp_path / "other")
    other.git("config", "user.name", "Ada")
    other.git("config", "user.email", "ada@example.com")
    workspace = service.workspace(other)
    workspace.check("test -f moved")
    task = workspace.task(f"turn == 1 and (commit('x', 'x'), write('y', 'y'), {gate})")
    gate.reached()
    other.commit({"moved": ""})
    gate.open()
    task.ends()
    assert (other.read("y"), other.status) == ("y", [])
    Task(service, task.send("revertTask")["id"]).ends()
    assert not other.has("y")
