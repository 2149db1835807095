import pytest

AT_MOST_ONE = "test $(ls *.pick 2>/dev/null | wc -l) -le 1"


def test_of_two_tasks_that_fail_together_one_lands_and_the_other_goes_back(workspace, repo, gate):
    workspace.check(f"{AT_MOST_ONE} || {{ echo too many picks; exit 1; }}")
    source = "(commit('{0}.pick', ''), {1}) if turn == 1 else (sh('git rm {0}.pick'), commit('{0}.txt', 'x'))"
    tasks = [workspace.task(source.format(name, gate)) for name in ("left", "right")]
    gate.reached(by=2)
    gate.open()
    for task in tasks:
        task.ends()
    first, second = sorted(tasks, key=lambda task: len(task.outcomes))
    assert (first.outcomes, second.outcomes) == (["passed"], ["failed", "passed"])
    assert "too many picks" in second.script.prompts[1]
    for commit in repo.git("reflog", "--format=%H", "main").split():
        assert repo.git("ls-tree", "--name-only", commit).count(".pick") <= 1


def test_eight_tasks_that_finish_at_one_instant_all_land(workspace, repo, gate):
    workspace.set("limits.workspace", 8)
    workspace.check("true")
    tasks = [workspace.task(f"commit('{n}.txt', 'x'); {gate}") for n in range(8)]
    gate.reached(by=8)
    gate.open()
    assert len({task.ends()["mergeCommit"] for task in tasks}) == 8
    assert all(task.outcomes == ["passed"] for task in tasks)
    assert (len(repo.merges()), repo.branches, repo.status) == (8, ["main"], [])


def test_a_red_batch_is_split_and_only_the_culprit_goes_back(workspace, repo, service, gate):
    in_queue = service.gate()
    workspace.set("limits.workspace", 6)
    workspace.set("attempts.max", 1)
    workspace.check(f"if [ -f moved ]; then {in_queue.shell}; test ! -f 3.txt; fi")
    tasks = [workspace.task(f"commit('{n}.txt', 'x'); {gate if n else ''}", draft=not n) for n in range(1, 7)]
    gate.reached(by=6)
    repo.commit({"moved": ""})
    gate.open()
    for task in tasks:
        task.until(lambda task: task["state"] == "MERGING")
    in_queue.open()
    for number, task in enumerate(tasks, 1):
        task.ends("ESCALATED" if number == 3 else "DONE")
    assert not repo.has("3.txt")
    assert any(task.told("other Task") for task in tasks)


def test_the_merged_tree_is_checked_only_if_the_base_moved(workspace, repo, gate, tmp_path):
    workspace.check(f'basename "$PWD" >> {tmp_path}/ran')
    workspace.task("commit('x', 'x')").ends()
    task = workspace.task(f"commit('y', 'y'); {gate}")
    gate.reached()
    repo.commit({"z": "z"})
    gate.open()
    task.ends()
    assert (tmp_path / "ran").read_text().split() == ["harmonic-1", "harmonic-1", "harmonic-merge-1"]


def test_a_commit_made_while_the_merged_tree_is_checked_is_merged_and_checked_too(workspace, repo, service, gate):
    in_queue = service.gate()
    workspace.check(f"if [ -f one ]; then {in_queue.shell}; fi")
    task = workspace.task(f"commit('x', 'x'); {gate}")
    gate.reached()
    repo.commit({"one": ""})
    gate.open()
    in_queue.reached()
    latest = repo.commit({"two": ""})
    in_queue.open()
    task.ends()
    assert repo.git("rev-parse", "HEAD^") == latest
    assert sum("on the merged tree" in row for row in task.story) == 2


def test_a_task_cancelled_while_its_merge_is_checked_does_not_land(workspace, repo, service, gate):
    in_queue = service.gate()
    workspace.check(f"if [ -f one ]; then {in_queue.shell}; fi")
    task = workspace.task(f"commit('x', 'x'); {gate}")
    gate.reached()
    repo.commit({"one": ""})
    gate.open()
    in_queue.reached()
    task.send("cancelTask")
    in_queue.open()
    workspace.task("commit('y', 'y')").ends()
    assert (task["state"], repo.has("x"), len(repo.merges())) == ("CANCELLED", False, 1)


@pytest.mark.parametrize("then", ["", "sh('git add a.txt')", "sh('git commit -am resolved')"])
def test_a_merge_conflict_goes_to_the_agent_and_spends_no_attempt(workspace, repo, gate, then):
    workspace.check("true")
    task = workspace.task(f"""
        if turn == 1:
            commit('a.txt', 'agent\\n'); {gate}
        else:
            assert '<<<<<<<' in open('a.txt').read()
            write('a.txt', 'both\\n'); {then}
    """)
    gate.reached()
    repo.commit({"a.txt": "user\n"})
    gate.open()
    task.ends()
    assert (repo.read("a.txt"), task.outcomes, len(task.script.turns)) == ("both\n", ["passed"], 2)
    assert "a.txt" in task.script.prompts[1]


@pytest.mark.parametrize("does", ["pass", "sh('git commit -am markers --allow-empty')"])
def test_a_conflict_gets_two_turns_and_its_markers_never_land(workspace, repo, gate, does):
    task = workspace.task(f"if turn == 1:\n    commit('a.txt', 'agent\\n'); {gate}\nelse:\n    {does}")
    gate.reached()
    repo.commit({"a.txt": "user\n"})
    gate.open()
    assert "could not resolve the conflicts in a.txt" in task.ends("ESCALATED")["waitingOn"]
    assert (len(task.script.turns), repo.read("a.txt")) == (3, "user\n")

    task.script.rewrite("write('a.txt', 'both\\n')")
    task.send("retryTask")
    task.ends()
    assert repo.read("a.txt") == "both\n"


def test_a_conflict_with_no_markers_is_not_taken_as_resolved(workspace, repo, gate):
    task = workspace.task(f"turn == 1 and (commit('a.txt', 'agent\\n'), {gate})")
    gate.reached()
    repo.git("rm", "a.txt")
    repo.git("commit", "-m", "Remove it")
    gate.open()
    task.ends("ESCALATED")
    assert not repo.has("a.txt")


def test_a_rebase_that_conflicts_commit_after_commit_is_seen_through(workspace, repo, gate):
    workspace.check("test -f moved")
    task = workspace.task(f"""
        if turn == 1:
            commit('a.txt', 'agent\\n'); commit('b.txt', 'agent\\n'); commit('README.md', 'agent\\n'); {gate}
        else:
            write(sh('git diff --name-only --diff-filter=U').strip(), 'both\\n')
    """)
    gate.reached()
    repo.commit({"a.txt": "user\n", "b.txt": "user\n", "README.md": "user\n", "moved": ""})
    gate.open()
    task.ends()
    assert [repo.read(name) for name in ("a.txt", "b.txt", "README.md")] == ["both\n"] * 3
    assert task.outcomes == ["failed", "passed"]


def test_a_commit_that_the_user_amended_away_is_not_brought_back(workspace, repo, gate):
    leaked = repo.commit({"password.txt": "oops", "c.txt": "c"})
    task = workspace.task(f"commit('x', 'x'); {gate}")
    gate.reached()
    repo.git("rm", "password.txt")
    repo.git("commit", "--amend", "--no-edit")
    gate.open()
    task.ends()
    assert repo.has("x") and not repo.has("password.txt")
    assert leaked not in repo.git("rev-list", "main")


def test_a_base_that_is_not_checked_out_moves_without_touching_the_checkout(workspace, repo):
    repo.git("switch", "-c", "feature")
    workspace.task("commit('x', 'x')").ends()
    assert (repo.git("branch", "--show-current"), repo.has("x"), repo.status) == ("feature", False, [])
    assert repo.git("show", "main:x") == "x"


def test_a_hook_that_refuses_the_merge_commit_is_heard(workspace, repo):
    repo.hook("pre-merge-commit", "test -f licence || { echo add a licence; exit 1; }")
    task = workspace.task("commit('x' if turn == 1 else 'licence', 'x')")
    task.ends()
    assert "add a licence" in task.script.prompts[1]


def test_a_recycled_worktree_holds_nothing_of_the_last_task(workspace, repo):
    workspace.check("echo x > made-by-check; echo x >> a.txt")
    first = workspace.task("write('secret.env', 'x'); commit('one', 'x')")
    first.ends()
    second = workspace.task("commit('seen', sh('git status --porcelain --ignored'))")
    second.ends()
    assert first.script.turns[0]["cwd"] == second.script.turns[0]["cwd"]
    assert repo.read("seen") == ""
