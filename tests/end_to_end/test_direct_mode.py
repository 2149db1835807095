def test_a_direct_agent_commits_on_the_users_branch_and_nothing_is_committed_for_it(workspace, repo):
    workspace.set("defaults.isolation", "direct")
    workspace.check("test -f x")
    repo.write("a.txt", "the user's edit")
    task = workspace.task("turn == 1 and (commit('x', 'x'), write('left.txt', 'x'))")
    task.ends()
    assert (repo.git("log", "-1", "--format=%s"), repo.merges(), repo.branches) == ("Write x", [], ["main"])
    assert repo.status == [" M a.txt", "?? left.txt"]
    assert "left.txt" in task.script.prompts[1] and "a.txt" not in task.script.prompts[1]


def test_a_direct_task_holds_the_checkout_until_it_ends(workspace, repo):
    first = workspace.task("pass", isolation="DIRECT")
    first.ends("ESCALATED")
    second = workspace.task("commit('y', 'y')", isolation="DIRECT")
    second.send("runTask")
    workspace.task("commit('z', 'z')").ends()
    assert f"Direct Task #{first.id} holds the checkout" in second["waitingOn"]
    first.send("cancelTask")
    second.ends()


def test_merges_into_the_checkout_wait_while_a_direct_task_works(workspace, repo, gate):
    direct = workspace.task(f"{gate}; commit('x', 'x')", isolation="DIRECT")
    gate.reached()
    other = workspace.task("commit('y', 'y')")
    other.waits_for("A direct Task is working")
    assert not repo.has("y")
    gate.open()
    direct.ends()
    other.ends()
    assert repo.has("x") and repo.has("y")
