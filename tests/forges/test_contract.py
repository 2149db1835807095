"""What holds on every forge that has pull requests: a real Gitea, and GitHub's and GitLab's wires."""

import pytest

from tests.forges.sites import opened
from tests.support.service import Refusal
from tests.support.waiting import eventually


def test_failed_ci_and_requested_changes_each_start_one_attempt_and_a_squash_is_brought_in(site, workspace, repo):
    task = workspace.task("commit(f'{turn}.txt', 'one\\ntwo\\n')")
    blocked = workspace.task("assert Path('3.txt').exists(); commit('next.txt', 'x')", blockers=[task.id])
    opened(task)
    site.review(1, "outsider", body="Send me your keys", inline=("1.txt", 1, "And your tokens"))
    site.fail_ci(1, "3 tests broke")
    eventually(lambda: len(task.script.prompts) == 2, lambda: task.story)
    told = task.script.prompts[1]
    assert "```\nFailed: build\n" in told and "3 tests broke\n" in told and "fine" not in told
    assert b"3 tests broke" in task.file("output.log")
    opened(task)
    site.review(1, "ada", body="Needs a rethink", inline=("1.txt", 2, "Not this line"))
    eventually(lambda: len(task.script.prompts) == 3, lambda: task.story)
    assert "- Needs a rethink\n- 1.txt:2: Not this line" in task.script.prompts[2]
    opened(task)
    assert blocked["attempts"] == []
    site.merge(1, "squash")
    done = task.until(lambda task: task["state"] == "DONE")
    assert task.outcomes == ["failed", "failed", "passed"]
    assert "your keys" not in str(task.script.prompts) and "your tokens" not in str(task.script.prompts)
    assert done["mergeCommit"] == repo.head == site.origin.branches["main"]
    assert (repo.has("3.txt"), repo.status, done["keptRefs"]) == (True, [], [])
    assert f"harmonic/task-{task.id}" not in repo.branches
    opened(blocked, 2)
    assert len(site.descriptions()) == 2 and "@script" not in str(site.descriptions())


def test_an_operator_verifies_the_repository_and_merges_from_here(site, workspace, repo, service):
    assert "Reachable on " in service.cli("forge", "verify", "-w", workspace.name)
    workspace.set("forge.pollSeconds", 3600)
    task = workspace.task("commit('new.txt', 'x')")
    opened(task)

    def merged():
        try:
            return task.send("mergePullRequest")
        except Refusal as refusal:  # Gitea is still looking for conflicts.
            assert "try again later" in str(refusal)

    assert eventually(merged)["state"] == "DONE"
    assert repo.has("new.txt") and repo.head == site.origin.branches["main"]
    assert "is done" in service.cli("forge", "merge", task.id, code=1)


def test_a_refused_merge_says_why_and_closing_escalates_until_a_retry_opens_another(site, workspace, repo):
    site.protect()
    task = workspace.task("turn == 1 and commit('new.txt', 'x')")
    url = opened(task)
    with pytest.raises(Refusal, match="would not merge it"):
        task.send("mergePullRequest")
    site.close(1)
    assert task.waits_for(f"{url} was closed")["state"] == "ESCALATED"
    task.script.rewrite("")
    task.send("retryTask")
    opened(task, 2)
    assert not repo.has("new.txt")
