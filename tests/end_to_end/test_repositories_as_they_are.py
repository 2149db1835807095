import shutil
import threading

import pytest

from tests.support.repo import Repo
from tests.support.service import Refusal


def test_twelve_tasks_start_at_once_and_no_attempt_is_spent_on_a_lock(workspace, repo, gate):
    workspace.set("autoRunner.enabled", False)
    workspace.set("limits.workspace", 12)
    tasks = [workspace.task(f"{gate}; commit('{n}.txt', 'x')") for n in range(12)]
    workspace.set("autoRunner.enabled", True)
    gate.reached(by=12)
    assert len({task["worktree"] for task in tasks}) == 12
    gate.open()
    for task in tasks:
        task.ends()
        assert task.outcomes == ["passed"]
    assert repo.branches == ["main"]


def test_the_user_commits_two_hundred_times_while_the_board_is_open(workspace, repo, service, gate):
    repo.write("a.txt", "in the way")
    held = workspace.task("commit('a.txt', 'x')")
    held.waits_for("overwrite")
    working = workspace.task(f"{gate}")
    stop = threading.Event()

    def watch():
        board = f'{{ board(workspace: "{workspace.name}") {{ columns {{ tasks {{ nodes {{ waitingOn }} }} }} }} }}'
        while not stop.wait(0.01):
            service.ask(board)

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        for number in range(200):
            repo.commit({"b.txt": str(number)})
    finally:
        stop.set()
        watcher.join()
    assert repo.git("rev-list", "--count", "main") == "201"
    held.send("cancelTask")
    working.send("cancelTask")


@pytest.mark.parametrize("lock", ["index.lock", "refs/heads/main.lock"])
def test_a_lock_of_the_users_is_waited_for_and_never_deleted(workspace, repo, lock):
    repo.write(f".git/{lock}", "")
    task = workspace.task("commit('x', 'x')")
    task.waits_for(lock)
    assert repo.has(f".git/{lock}") and repo.merges() == []
    (repo.path / ".git" / lock).unlink()
    task.ends()
    assert (task.outcomes, repo.status, len(repo.merges())) == (["passed"], [], 1)


def test_a_merge_waits_while_the_user_rebases_the_base(workspace, repo):
    repo.commit({"c.txt": "c"})
    repo.git("-c", "sequence.editor=echo break >>", "rebase", "--interactive", "HEAD~")
    task = workspace.task("commit('x', 'x')")
    task.waits_for("A rebase of main is under way")
    repo.git("rebase", "--continue")
    task.ends()
    assert repo.has("x")


def test_a_repository_with_no_commits_is_told_the_fix(service, tmp_path):
    with pytest.raises(Refusal, match="no commits .* Make a first commit"):
        service.workspace(Repo.create(tmp_path / "empty", {}))


def test_a_detached_head_is_told_the_fix(service, repo):
    repo.git("switch", "--detach")
    with pytest.raises(Refusal, match="detached HEAD. Check out a branch"):
        service.workspace(repo)


def test_a_head_that_is_detached_later_stops_only_direct_tasks(workspace, repo):
    repo.git("switch", "--detach")
    workspace.task("commit('x', 'x')").ends()
    assert "detached HEAD" in workspace.task(isolation="DIRECT").ends("ESCALATED")["waitingOn"]


def test_with_no_committer_identity_harmonic_stands_in_until_there_is_one(workspace, repo):
    repo.git("config", "--remove-section", "user")
    repo.git("config", "user.useConfigOnly", "true")
    workspace.task("commit('x', 'x'); write('y', 'y')").ends()
    assert set(repo.git("log", "--format=%cn", "HEAD^..").split("\n")) == {"Harmonic"}
    repo.git("config", "user.name", "Grace")
    repo.git("config", "user.email", "grace@example.com")
    workspace.task("commit('z', 'z')").ends()
    assert repo.git("log", "-1", "--format=%cn") == "Grace"


def test_a_repository_that_libgit2_cannot_open_works(service, tmp_path):
    repo = Repo.create(tmp_path / "sha256", None, "--object-format=sha256")
    workspace = service.workspace(repo)
    workspace.task("commit('x', 'x')").ends()
    assert (len(repo.head), repo.has("x"), repo.branches) == (64, True, ["main"])


def test_a_missing_repository_is_named_and_can_be_pointed_to_again(workspace, repo, service, tmp_path):
    workspace.task("commit('x', 'x')").ends()
    task = workspace.task("commit('y', 'y')", draft=True)
    shutil.move(repo.path, tmp_path / "moved")
    with pytest.raises(Refusal, match="is missing"):
        workspace.task()
    task.send("queueTask")
    assert "harmonic workspace move" in task.ends("ESCALATED")["waitingOn"]
    service.cli("workspace", "move", workspace.name, tmp_path / "moved")
    task.send("retryTask")
    task.ends()
    assert (tmp_path / "moved/y").exists()


def test_worktrees_that_the_user_deleted_are_made_again(workspace, repo):
    workspace.task("commit('x', 'x')").ends()
    shutil.rmtree(workspace.service.data_dir / "worktrees" / workspace.name)
    workspace.task("commit('y', 'y')").ends()
    assert repo.has("y")


def test_a_task_is_refused_at_once_for_what_does_not_exist(workspace, service, tmp_path):
    before = service.ask(f'{{ tasks(workspace: "{workspace.name}") {{ nodes {{ id }} }} }}')
    for fields, message in [
        ({"baseBranch": "mian"}, "no branch 'mian'. Did you mean 'main'"),
        ({"baseBranch": "--force"}, "no branch '--force'"),
        ({"priorty": "HIGH"}, "priorty"),
        ({"settings": {"attempts.mxa": 1}}, "Did you mean 'attempts.max'"),
        ({"settings": {"limits.machine": 1}}, "cannot be set on a Task"),
        ({"harness": "nobody"}, "no Harness 'nobody'"),
        ({"workspace": "nowhere"}, "no Workspace 'nowhere'"),
        ({"blockers": [2_000_000]}, "no Task 2000000"),
        ({"prompt": " \n"}, "cannot be empty"),
        ({"prompt": "a\0b"}, "NUL"),
        ({"prompt": "\ud800"}, "surrogate"),
        ({"prompt": "x" * 200_001}, "200,000 characters"),
    ]:
        with pytest.raises(Refusal, match=message) as refused:
            workspace.task(**fields)
        assert refused.value.code in ("INVALID", "NOT_FOUND")
    assert "is not a directory" in service.cli("workspace", "add", tmp_path / "missing", code=1)
    assert service.ask(f'{{ tasks(workspace: "{workspace.name}") {{ nodes {{ id }} }} }}') == before
