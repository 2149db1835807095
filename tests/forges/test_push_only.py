import pytest

from tests.support.service import Refusal


@pytest.fixture
def workspace(workspace):
    workspace.set("forge.kind", "git")
    return workspace


@pytest.mark.parametrize("style", ["merge", "squash"])
def test_the_branch_is_pushed_and_the_task_is_done_once_origins_base_has_the_work(style, workspace, origin, repo):
    task = workspace.task("commit('new.txt', 'x'); commit('more.txt', 'x')")
    task.waits_for("is on origin")
    with pytest.raises(Refusal, match="no pull request"):
        task.send("mergePullRequest")
    merge = origin.merge(f"harmonic/task-{task.id}", style)
    origin.commit("main", {"later.txt": "x"})
    assert task.until(lambda task: task["state"] == "DONE")["mergeCommit"] == merge
    assert repo.has("more.txt") and repo.branches == ["main"]


def test_a_branch_of_the_same_name_from_elsewhere_is_left_alone(workspace, origin):
    task = workspace.task("commit('new.txt', 'x')", draft=True)
    name = f"harmonic/task-{task.id}"
    theirs = origin.commit(name, {"theirs.txt": "x"}, start="main")
    task.send("queueTask")
    task.waits_for(f"{name}-2 is on origin")
    assert origin.branches[name] == theirs and origin.at(f"{name}-2").has("new.txt")


def test_the_users_unpushed_commits_are_not_published_with_the_work(workspace, origin, repo):
    repo.commit({"private.txt": "x"})
    task = workspace.task("commit('new.txt', 'x')")
    task.waits_for("commits of main that origin lacks")
    assert list(origin.branches) == ["main"]
    repo.git("push", "-q", "origin", "main")
    task.waits_for("is on origin")


def test_a_push_that_is_refused_is_shown_without_credentials_and_tried_again(workspace, origin, repo):
    repo.hook("pre-push", "echo not to https://s3cret@example.invalid/a/b >&2; exit 1")
    task = workspace.task("commit('new.txt', 'x')")
    task.waits_for("not to https://example.invalid/a/b")
    repo.hook("pre-push", "true")
    task.waits_for("is on origin")
