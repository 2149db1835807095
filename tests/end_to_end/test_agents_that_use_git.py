"""Whatever an agent does with git, its work is kept and nothing of the user's is harmed."""

from pathlib import Path

import pytest

from tests.support.repo import Repo


@pytest.fixture
def library(repo, tmp_path):
    library = Repo.create(tmp_path / "library", {"version": "1"})
    repo.git("-c", "protocol.file.allow=always", "submodule", "add", str(library.path), "lib")
    repo.git("commit", "-m", "Add the library")
    return Repo(repo.path / "lib")


AS_AGENT = "git -c user.name=Agent -c user.email=agent@example.com"
NESTED = f"git init -q a/inner && cd a/inner && echo work > file && git add . && {AS_AGENT} commit -qm work"


def conflicted(workspace, gate, then, theirs=None):
    """A Task whose merge conflicts in a.txt, and whose agent does `then` on every later turn."""
    task = workspace.task(f"if turn == 1:\n    commit('a.txt', 'agent\\n'); {gate}\nelse:\n    {then}")
    gate.reached()
    workspace.repo.commit({"a.txt": "user\n"})
    if theirs:
        theirs()
    gate.open()
    return task


@pytest.mark.parametrize("then", ["true", "git add -A && git commit -m x"], ids=["untracked", "committed"])
def test_a_nested_repository_goes_back_to_the_agent_and_its_files_land(workspace, repo, then):
    task = workspace.task(f"""
        if turn == 1:
            sh({NESTED!r}); sh({then!r})
        elif 'a/inner' in prompt:
            sh('rm -rf a/inner/.git; git rm -q --cached a/inner; git add -A; git commit -m files')
    """)
    task.ends()
    assert (repo.read("a/inner/file"), task.outcomes) == ("work\n", ["failed", "passed"])


def test_a_committed_nested_repository_outlives_a_cancel(workspace, gate):
    task = workspace.task(f"sh({NESTED!r}); sh('git add -A && git commit -m x'); {gate}")
    gate.reached()
    task.send("cancelTask")
    assert Path(task.until(lambda task: task["keptRefs"])["keptRefs"][0], "a/inner/file").read_text() == "work\n"


@pytest.mark.parametrize("then", ["true", f"{AS_AGENT} -C lib commit -am 2"], ids=["edited", "committed"])
def test_work_inside_a_submodule_waits_until_it_is_held_elsewhere(workspace, repo, library, then):
    task = workspace.task(f"turn == 1 and (write('lib/version', '2'), commit('x', 'x'), sh({then!r}))")
    stopped = task.ends("ESCALATED")
    assert "submodule lib" in stopped["waitingOn"]
    inside = Repo(Path(stopped["worktree"], "lib"))
    inside.git(*AS_AGENT.split()[1:], "commit", "--allow-empty", "-am", "Version 2")
    inside.git("push", "origin", "HEAD:refs/heads/two")
    task.send("retryTask")
    task.ends()
    repo.git("submodule", "update")
    assert library.read("version") == "2"


@pytest.mark.parametrize("recurse", ["false", "true"])
def test_resolving_a_conflict_does_not_undo_the_users_submodule_bump(workspace, repo, library, gate, recurse):
    def bump():
        library.git(*AS_AGENT.split()[1:], "commit", "--allow-empty", "-m", "Newer")
        repo.git("commit", "-am", "Bump the library")

    repo.git("config", "submodule.recurse", recurse)
    conflicted(workspace, gate, "write('a.txt', 'both\\n')", bump).ends()
    assert (repo.read("a.txt"), repo.git("rev-parse", "HEAD:lib")) == ("both\n", library.head)


@pytest.mark.parametrize("path", ["out/old", "out/new"])
def test_what_an_agent_leaves_outside_a_sparse_checkout_lands(workspace, repo, path):
    repo.commit({"in/old": "old", "out/old": "old"})
    repo.git("sparse-checkout", "set", "in")
    workspace.check("test -f second")
    workspace.task(f"write({path!r}, 'work') if turn == 1 else turn == 3 and write('second', '')").ends()
    assert (repo.git("show", f"main:{path}"), repo.has("out"), repo.status) == ("work", False, [])


def test_an_agent_that_aborts_the_merge_has_its_two_turns_and_no_more(workspace, gate):
    task = conflicted(workspace, gate, "sh('git merge --abort'); assert turn < 6")
    assert "could not resolve the conflicts in a.txt" in task.ends("ESCALATED")["waitingOn"]
    assert len(task.script.turns) == 3


def test_an_aborted_rebase_does_not_bring_back_what_the_user_amended_away(workspace, repo, gate):
    repo.commit({"secret": "x"})
    task = workspace.task(f"""
        if turn == 1:
            commit('a.txt', 'agent\\n'); {gate}
        else:
            sh('git rebase --abort') if turn == 2 else write('a.txt', 'both\\n')
    """)
    gate.reached()
    repo.git("reset", "--hard", "HEAD^")
    repo.commit({"a.txt": "user\n"})
    gate.open()
    task.ends()
    assert (repo.read("a.txt"), repo.has("secret")) == ("both\n", False)


def test_markers_from_the_agents_own_cherry_pick_never_land(workspace, repo):
    repo.git("switch", "-c", "other")
    repo.commit({"a.txt": "other\n"})
    repo.git("switch", "main")
    workspace.task("""
        if turn == 1:
            commit('a.txt', 'agent\\n'); sh('git cherry-pick other; true')
        elif 'conflict' in prompt:
            write('a.txt', 'both\\n')
    """).ends()
    assert repo.read("a.txt") == "both\n"


def test_a_branch_of_the_users_that_the_agent_switched_to_is_never_rebased(workspace, repo):
    repo.git("switch", "-c", "release")
    release = repo.commit({"release": "x"})
    repo.git("switch", "main")
    task = workspace.task("turn == 1 and (commit('x', 'x'), sh('git switch release'))")
    task.ends("ESCALATED")
    repo.commit({"moved": ""})
    task.send("retryTask")
    assert "Switch back" in task.ends("ESCALATED")["waitingOn"]
    assert repo.git("rev-parse", "release") == release


def test_a_hook_that_refuses_a_resolution_is_passed_on_to_the_agent(workspace, repo, gate):
    repo.hook("pre-commit", "! grep -q untidy a.txt || { echo 'a.txt is untidy'; exit 1; }")
    task = conflicted(workspace, gate, "write('a.txt', 'tidy\\n' if 'is untidy' in prompt else 'untidy\\n')")
    task.ends()
    assert (repo.read("a.txt"), task.outcomes) == ("tidy\n", ["failed", "passed"])


def test_work_done_in_a_rebase_that_git_could_not_finish_is_kept(workspace, repo, gate):
    workspace.check("test -f moved")
    repo.hook("prepare-commit-msg", "! grep -q hours b.txt")
    task = workspace.task(f"""
        if turn == 1:
            commit('a.txt', 'agent\\n'); {gate}
        elif turn == 2:
            write('a.txt', 'both\\n'); write('b.txt', 'hours of work')
        else:
            write('a.txt', 'both\\n')
    """)
    gate.reached()
    repo.commit({"a.txt": "user\n", "moved": ""})
    gate.open()
    task.ends("ESCALATED")
    task.send("retryTask")
    (ref,) = task.ends()["keptRefs"]
    assert repo.git("show", f"{ref}:b.txt") == "hours of work"
