import pytest

from tests.support.repo import Repo


def test_the_setup_command_runs_first_and_what_it_makes_is_not_committed(workspace, repo, gate):
    workspace.set("worktree.setup", "mkdir -p deps && echo ready > 'deps/a [1]' && touch marker")
    workspace.check("test -f marker")
    task = workspace.task(f"write('x', open('deps/a [1]').read()); sh('git add -A && git commit -m x'); {gate}")
    gate.reached()
    repo.commit({"moved": ""})
    gate.open()
    task.ends()
    assert repo.git("diff", "--name-only", "HEAD^", "HEAD") == "x"
    assert len(task.script.turns) == 1 and task.told("tests passed on the merged tree")


def test_a_setup_command_that_fails_costs_no_attempt(workspace):
    workspace.set("worktree.setup", "echo no network; exit 4")
    task = workspace.task("commit('x', 'x')")
    assert "setup command failed with exit code 4" in task.ends("ESCALATED")["waitingOn"]
    assert (task.script.turns, task.file("output.log")) == ([], b"no network\n")


def test_ignored_files_are_copied_in_and_never_committed(workspace, repo):
    repo.write("app/local.env", "secret")
    repo.write("other.env", "not asked for")
    repo.write("untracked.txt", "not ignored")
    workspace.set("worktree.copy", ["**/local.env", "untracked.txt"])
    workspace.task("write('seen', sh('cat app/local.env; ls *.env untracked.txt 2>/dev/null; true'))").ends()
    assert (repo.read("seen"), repo.git("diff", "--name-only", "HEAD^", "HEAD")) == ("secret", "seen")


def test_cache_folders_stay_from_one_task_to_the_next(workspace, repo):
    workspace.set("worktree.caches", ["node_modules"])
    workspace.task("write('node_modules/left', 'x'); write('gone.env', 'x'); commit('x', 'x')").ends()
    workspace.task("commit('seen', sh('ls node_modules; ls *.env 2>/dev/null; true'))").ends()
    assert (repo.read("seen"), repo.has("node_modules")) == ("left\n", False)


def test_each_attempt_has_a_free_port_that_its_checks_share(workspace, repo, gate):
    workspace.check('grep -qx "$PORT" port-* || test "$(basename "$PWD")" = harmonic-merge-1')
    listen = "import socket; server = socket.create_server(('127.0.0.1', int(port := os.environ['PORT'])))"
    tasks = [workspace.task(f"{listen}; commit('port-{n}', port); {gate}") for n in range(2)]
    gate.reached(by=2)
    gate.open()
    assert all(task.ends()["verified"] for task in tasks)
    assert repo.read("port-0") != repo.read("port-1")


def test_a_check_reads_a_submodule_at_its_pinned_commit_and_cleanup_works(workspace, repo, gate, tmp_path):
    library = Repo.create(tmp_path / "library", {"version": "1"})
    repo.git("-c", "protocol.file.allow=always", "submodule", "add", str(library.path), "vendor/lib")
    repo.git("commit", "-m", "Add the library")
    library.commit({"version": "2"})
    config = repo.read(".git/config")
    workspace.check("grep -qx 1 vendor/lib/version && test ! -f vendor/lib/junk && touch vendor/lib/junk")
    tasks = [workspace.task(f"commit('{n}', 'x')") for n in range(2)]
    for task in tasks:
        assert task.ends()["attempts"] == [{"number": 1, "outcome": "passed", "failure": None}]
    workspace.task("commit('recycled', 'x')").ends()
    stopped = workspace.task(f"{gate}")
    gate.reached()
    place = stopped["worktree"]
    stopped.send("cancelTask")
    stopped.until(lambda task: task["branch"] is None)
    assert place not in repo.git("worktree", "list")
    assert (repo.status, repo.read(".git/config")) == ([], config)


def test_a_missing_filter_is_named_leaves_nothing_half_made_and_can_be_retried(workspace, repo):
    repo.commit({".gitattributes": "*.bin filter=lfs\n", "big.bin": "pointer"})
    repo.git("config", "filter.lfs.required", "true")
    repo.git("config", "filter.lfs.smudge", "no-such-git-lfs smudge")
    repo.git("config", "filter.lfs.clean", "cat")
    task = workspace.task("commit('x', 'x')")
    assert "filter lfs failed" in task.ends("ESCALATED")["waitingOn"]
    assert (repo.branches, len(repo.git("worktree", "list").splitlines())) == (["main"], 1)
    repo.git("config", "filter.lfs.smudge", "cat")
    task.send("retryTask")
    task.ends()


@pytest.mark.parametrize("leftover", [True, False], ids=["leftover commit", "merge commit"])
@pytest.mark.parametrize(
    ("signer", "said"), [("exit 1", "sign"), ("sleep 600", "took more than")], ids=["fails", "hangs"]
)
def test_a_signer_that_fails_or_hangs_stops_the_merge_and_loses_nothing(workspace, repo, signer, said, leftover):
    program = repo.path / ".git/hooks/signer"
    repo.hook("signer", signer)
    repo.git("config", "gpg.program", str(program))
    repo.git("config", "commit.gpgSign", "true")
    workspace.set("git.timeoutSeconds", 3)
    before = repo.head
    task = workspace.task(
        "write('x', 'x')" if leftover else "write('x', 'x'); sh('git add x; git commit --no-gpg-sign -m x')"
    )
    assert said in task.ends("ESCALATED")["waitingOn"]
    assert repo.head == before

    signature = "-----BEGIN PGP SIGNATURE-----\\\\n\\\\nsigned\\\\n-----END PGP SIGNATURE-----\\\\n"
    repo.hook("signer", f"cat > /dev/null; printf '\\n[GNUPG:] SIG_CREATED \\n' >&2; printf -- \"{signature}\"")
    task.send("acceptTask")
    task.ends()
    assert repo.read("x") == "x" and "gpgsig" in repo.git("cat-file", "commit", "HEAD")


def test_hooks_in_an_ignored_folder_run_in_worktrees_too(workspace, repo, tmp_path):
    repo.write(".husky/_/.gitignore", "*")
    for hook in ("pre-commit", "pre-merge-commit"):
        repo.write(f".husky/_/{hook}", f"#!/bin/sh\necho {hook} >> {tmp_path}/ran\n")
        (repo.path / ".husky/_" / hook).chmod(0o755)
    repo.git("config", "core.hooksPath", ".husky/_")
    workspace.task("write('x', 'x')").ends()
    assert (tmp_path / "ran").read_text().split() == ["pre-commit", "pre-merge-commit"]
    assert repo.git("diff", "--name-only", "HEAD^", "HEAD") == "x"
