import pytest

from tests.support.waiting import alive, eventually


@pytest.mark.parametrize("how", ["terminate", "kill"])
def test_after_a_restart_the_running_task_resumes_and_the_waiting_one_follows(own_service, repo, how):
    own_service.set("limits.machine", 1)
    workspace, gate = own_service.workspace(repo), own_service.gate()
    a = workspace.task(f"""
        if turn == 1:
            write('before.txt', 'x')
            sh('setsid sleep 300 > /dev/null 2>&1 & echo $! > {own_service.scripts}/child')
        {gate}
        sh('git add . && git commit -m work')
    """)
    b = workspace.task("commit('b', 'b')")
    (agent,) = gate.reached()
    child = int((own_service.scripts / "child").read_text())

    own_service.restart(how)

    eventually(lambda: len(a.script.turns) == 2)
    assert not alive(agent) and not alive(child)
    assert (a["state"], b["state"]) == ("WORKING", "READY")
    assert a.script.turns[0]["cwd"] == a.script.turns[1]["cwd"]
    assert a.script.prompts[1].startswith(str(a.script))
    gate.open()
    a.ends()
    b.ends()
    assert (a.outcomes, repo.has("before.txt"), len(repo.merges())) == (["passed"], True, 2)


def test_a_check_that_was_cut_short_runs_again_on_a_clean_tree(own_service, repo):
    workspace, gate = own_service.workspace(repo), own_service.gate()
    workspace.check(f"test ! -f junk && touch junk && {{ {gate.shell}; }}")
    task = workspace.task("write('x', 'x')")
    gate.reached()
    own_service.restart("kill")
    gate.open()
    task.ends()
    assert (task.outcomes, repo.has("x"), repo.has("junk")) == (["passed"], True, False)


def test_a_kill_just_after_the_base_moved_merges_once(own_service, repo):
    workspace, gate = own_service.workspace(repo), own_service.gate()
    workspace.check("true")
    repo.hook("post-merge", f"if [ -d .git ]; then {gate.shell}; fi")
    task = workspace.task("commit('x', 'x')")
    gate.reached()
    own_service.stop("kill")
    gate.open()
    own_service.start()
    done = task.ends()
    assert (done["mergeCommit"], done["verified"], len(repo.merges()), repo.branches) == (repo.head, True, 1, ["main"])


def test_a_kill_in_the_middle_of_a_rebase_loses_no_commit(own_service, repo):
    workspace, agent, rebase = own_service.workspace(repo), own_service.gate(), own_service.gate()
    workspace.check("test -f moved")
    task = workspace.task(f"turn == 1 and (commit('x', 'x'), commit('y', 'y'), write('z', 'z'), {agent})")
    agent.reached()
    repo.commit({"moved": ""})
    repo.hook("prepare-commit-msg", rebase.shell)
    agent.open()
    rebase.reached()
    own_service.restart("kill")
    rebase.open()
    task.ends()
    assert [repo.read(name) for name in "xyz"] == list("xyz")


def test_a_kill_just_before_the_base_moves_gives_one_verified_merge(own_service, repo):
    workspace, gate = own_service.workspace(repo), own_service.gate()
    workspace.check("true")
    repo.hook("reference-transaction", f"if test -d .git && grep -q refs/heads/main; then {gate.shell}; fi")
    task = workspace.task("commit('x', 'x')")
    gate.reached()
    own_service.stop("kill")
    own_service.start()
    gate.open()
    done = task.ends()
    assert (done["mergeCommit"], done["verified"], len(repo.merges()), repo.status) == (repo.head, True, 1, [])
    assert not task.told("unverified")
