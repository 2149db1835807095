import pytest

from tests.support.waiting import eventually


def test_uncommitted_work_survives_a_killed_service_and_the_cleanup(own_service, repo):
    workspace, gate = own_service.workspace(repo), own_service.gate()
    task = workspace.task(f"turn == 1 and (write('a.txt', 'edited'), write('new.txt', 'new')); {gate}")
    gate.reached()
    own_service.restart("kill")
    eventually(lambda: len(task.script.turns) == 2)
    workspace.task("commit('other', 'x')").ends()
    task.send("cancelTask")
    (ref,) = task.until(lambda task: task["keptRefs"])["keptRefs"]
    workspace.task("commit('another', 'x')").ends()
    repo.git("reflog", "expire", "--expire=now", "--all")
    repo.git("gc", "--quiet", "--prune=now")
    assert (repo.git("show", f"{ref}:a.txt"), repo.git("show", f"{ref}:new.txt")) == ("edited", "new")


def test_deleting_a_direct_task_leaves_the_checkout_alone(workspace, repo, gate):
    repo.write("mine.txt", "mine")
    task = workspace.task(f"write('agents.txt', 'its'); {gate}", isolation="DIRECT")
    gate.reached()
    before = repo.head
    task.send("deleteTask")
    workspace.task("commit('later', 'x')", isolation="DIRECT").ends()
    assert task.get() is None
    assert (repo.status, repo.git("rev-parse", "HEAD^")) == (["?? agents.txt", "?? mine.txt"], before)
    repo.git("fsck", "--strict")
    assert list((workspace.service.data_dir / "archive" / workspace.name / f"task-{task.id}").rglob("prompt.md"))


def test_a_hook_that_reformats_and_fails_is_heard_and_never_skipped(workspace, repo, tmp_path):
    repo.hook(
        "pre-commit",
        f"echo ran >> {tmp_path}/hook; grep -q tidy x || {{ echo tidy >> x; echo 'x was reformatted'; exit 1; }}",
    )
    task = workspace.task("turn == 1 and write('x', 'work\\n')")
    task.ends()
    assert task.outcomes == ["failed", "passed"]
    assert "x was reformatted" in task.script.prompts[2]
    assert repo.read("x") == "work\ntidy\n"
    assert (tmp_path / "hook").read_text() == "ran\nran\n"


def test_a_hook_that_changes_the_commit_gets_the_result_checked_again(workspace, repo):
    workspace.set("attempts.max", 1)
    workspace.check("! grep -q broken x")
    repo.hook("pre-commit", "echo broken >> x; git add x")
    workspace.task("write('x', 'work\\n')").ends("ESCALATED")
    assert not repo.has("x")


def test_two_dirty_tasks_rebase_at_once_and_the_users_stash_is_untouched(workspace, repo, gate):
    repo.write("README.md", "stashed")
    repo.git("stash")
    stash = repo.git("stash", "list", "--format=%H %s")
    workspace.check(f"{gate.shell}; test -f moved")
    conflicting = workspace.task("""
        if turn == 1:
            write('a.txt', 'from the first task\\n'); write('first.new', '1')
        elif 'conflicts' in prompt:
            assert 'from the first task' in open('a.txt').read() and not os.path.exists('second.new')
            write('a.txt', 'resolved\\n')
    """)
    clean = workspace.task("""
        if turn == 1:
            write('b.txt', 'from the second task\\n'); write('second.new', '2')
        elif turn == 3:
            assert sh('git status --porcelain') == ' M b.txt\\n?? second.new\\n'
    """)
    gate.reached(by=2)
    repo.commit({"a.txt": "from the user\n", "moved": ""})
    gate.open()
    for task, paths in ((conflicting, ["a.txt", "first.new"]), (clean, ["b.txt", "second.new"])):
        merge = task.ends()["mergeCommit"]
        assert task.outcomes == ["failed", "passed"]
        assert repo.git("diff", "--name-only", f"{merge}^", merge).split() == paths
        assert task.told("carrying uncommitted changes")
    assert repo.read("a.txt") == "resolved\n"
    assert repo.git("stash", "list", "--format=%H %s") == stash
    assert "carried" not in repo.git("log", "--format=%s")


def test_staged_unstaged_and_untracked_changes_stay_as_they_were(workspace, repo):
    repo.write("a.txt", "staged")
    repo.git("add", "a.txt")
    repo.write("a.txt", "staged, then edited")
    repo.write("b.txt", "unstaged")
    repo.write("untracked.txt", "untracked")
    repo.write("local.env", "ignored")
    repo.git("config", "merge.autoStash", "true")
    before = repo.status, repo.git("diff"), repo.git("diff", "--cached")
    workspace.task("commit('README.md', 'merged')").ends()
    assert (repo.status, repo.git("diff"), repo.git("diff", "--cached")) == before
    assert [repo.read(name) for name in ("README.md", "untracked.txt", "local.env")] == [
        "merged",
        "untracked",
        "ignored",
    ]


@pytest.mark.parametrize(
    ("mine", "theirs"),
    [
        ("a.txt", "a.txt"),
        ("new file.txt", "new file.txt"),
        ("prod.env", "prod.env"),
        ("dir.env/inner", "dir.env/inner"),
        ("notes", "notes/one"),
        ("notes/one", "notes"),
    ],
    ids=["edited", "untracked", "ignored", "in an ignored folder", "file for a folder", "folder for a file"],
)
def test_a_path_of_the_users_holds_the_merge_until_it_is_free(workspace, repo, mine, theirs):
    repo.write(mine, "mine")
    held = workspace.task(f"write({theirs!r}, 'theirs'); sh('git add -f . && git commit -m x')")
    assert held.waits_for(f"overwrite your {mine}")["state"] == "MERGING"
    workspace.task("commit('other.txt', 'x')").ends()
    assert (repo.read(mine), held["state"]) == ("mine", "MERGING")
    repo.git("stash", "--all")
    held.ends()
    assert (repo.read(theirs), held.outcomes) == ("theirs", ["passed"])
    assert sum("overwrite" in row for row in held.story) == 1


def test_a_file_that_the_user_deleted_does_not_come_back(workspace, repo):
    (repo.path / "a.txt").unlink()
    task = workspace.task("commit('a.txt', 'theirs')")
    task.waits_for("overwrite your a.txt")
    assert not repo.has("a.txt")
    task.send("cancelTask")
    assert repo.git("show", f"{task.until(lambda t: t['keptRefs'])['keptRefs'][0]}:a.txt") == "theirs"


def test_a_branch_left_by_another_instance_is_not_taken_over(workspace, repo):
    task = workspace.task("commit('x', 'x')", draft=True)
    repo.git("switch", "-c", f"harmonic/task-{task.id}")
    theirs = repo.commit({"old work": "x"})
    repo.git("switch", "main")
    task.send("queueTask")
    task.ends()
    assert (repo.git("rev-parse", f"harmonic/task-{task.id}"), repo.has("old work")) == (theirs, False)


def test_a_repository_that_the_agent_made_inside_its_worktree_is_kept(workspace, gate):
    task = workspace.task(f"sh('git init inner && echo work > inner/file'); {gate}")
    gate.reached()
    task.send("cancelTask")
    kept = task.until(lambda task: task["keptRefs"])
    assert kept["keptRefs"] == [kept["worktree"]]
    assert (workspace.service.data_dir / kept["worktree"] / "inner/file").read_text() == "work\n"
