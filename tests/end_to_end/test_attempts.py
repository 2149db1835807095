"""From a prompt to a merge, and what happens when an Attempt fails."""

import hashlib
import json

import pytest

from tests.support.waiting import alive, eventually


def test_checked_work_lands_as_a_merge_commit_and_its_branch_goes(workspace, repo):
    workspace.check("test -f new.txt")
    before = repo.head
    task = workspace.task("commit('new.txt', 'new')")
    done = task.ends()
    assert repo.read("new.txt") == "new"
    assert (done["mergeCommit"], done["verified"]) == (repo.head, True)
    assert repo.git("rev-parse", "HEAD^1") == before
    assert repo.git("log", "-1", "--format=%s", "HEAD^2") == "Write new.txt"
    assert (repo.branches, repo.status, done["branch"], done["worktree"]) == (["main"], [], None, None)
    assert task.script.prompts == [str(task.script)]
    assert "+new" in workspace.service.cli("task", "diff", task.id)


def test_a_merge_with_no_checks_is_labelled_unverified(workspace):
    task = workspace.task("commit('new.txt', 'new')")
    assert task.ends()["verified"] is False
    assert task.told("unverified")


def test_a_failed_check_is_fed_to_the_next_attempt_on_the_same_branch(workspace, repo):
    workspace.check("test -f second.txt || { echo second.txt is ```missing```; exit 3; }".replace("`", "\\`"))
    task = workspace.task("commit('first.txt' if turn == 1 else 'second.txt', 'x')")
    task.ends()
    assert task.outcomes == ["failed", "passed"]
    assert "exit code 3" in task.script.prompts[1]
    assert "````\nsecond.txt is ```missing```\n````" in task.script.prompts[1]
    assert repo.has("first.txt") and len(repo.merges()) == 1


def test_when_attempts_run_out_the_task_escalates_and_a_retry_has_a_fresh_budget(workspace, repo):
    workspace.set("attempts.max", 2)
    workspace.check("grep -q 4 n.txt")
    before = repo.head
    task = workspace.task("commit('n.txt', str(turn))")
    assert "2 Attempts failed" in task.ends("ESCALATED")["waitingOn"]
    assert repo.head == before
    task.send("retryTask", 'guidance: "Count higher."')
    task.ends()
    assert task.outcomes == ["failed", "failed", "failed", "passed"]
    assert "Count higher." in task.script.prompts[2]


def test_checks_run_in_order_in_their_directory_and_stop_at_the_first_failure(workspace, tmp_path):
    workspace.set("attempts.max", 1)
    workspace.check(f'echo $WORD $(basename "$PWD") >> {tmp_path}/ran', "one", directory="sub", env={"WORD": "first"})
    workspace.check("sleep 60", "two", timeoutSeconds=0.2)
    workspace.check(f"echo third >> {tmp_path}/ran", "three")
    task = workspace.task("commit('sub/x', 'x')")
    assert "'two' ran past its limit of 0.2 s" in task.ends("ESCALATED")["waitingOn"]
    assert (tmp_path / "ran").read_text() == "first sub\n"


def test_a_check_whose_program_is_missing_costs_no_attempt(workspace):
    workspace.set("checks", [{"kind": "command", "name": "t", "command": ["no-such-program"]}])
    task = workspace.task("commit('x', 'x')")
    assert "no-such-program" in task.ends("ESCALATED")["waitingOn"]
    assert task.outcomes == ["escalated"]


def test_an_agent_that_changes_nothing_escalates_with_its_last_words(workspace):
    task = workspace.task("say('I cannot '); say('find the file.')")
    assert "changed nothing. Its last words: I cannot find the file." in task.ends("ESCALATED")["waitingOn"]


def test_leftovers_get_one_nudge_and_are_committed_without_what_the_checks_made(workspace, repo):
    workspace.check("echo junk > junk.txt; echo more >> b.txt; test -f second.txt")
    task = workspace.task("write('a.txt', 'edited'); write('first.txt' if turn < 3 else 'second.txt', 'x')")
    task.ends()
    assert [("uncommitted" in prompt) for prompt in task.script.prompts] == [False, True, False, True]
    assert repo.git("diff", "--name-only", "HEAD^", "HEAD").split() == ["a.txt", "first.txt", "second.txt"]
    assert task.told("Committed the leftover changes")


def test_an_agent_that_makes_its_own_branch_still_has_its_work_merged(workspace, repo):
    workspace.task("sh('git switch -c fix'); commit('x', 'x')").ends()
    assert repo.has("x")


def test_an_agent_that_dies_mid_turn_fails_the_attempt_with_what_it_printed(workspace):
    task = workspace.task("""
        if turn == 1:
            print('out of memory', file=sys.stderr, flush=True)
            os._exit(7)
        commit('x', 'x')
    """)
    assert "exited with code 7" in task.ends()["attempts"][0]["failure"]
    assert "out of memory" in task.script.prompts[1]


def test_an_overloaded_provider_costs_no_attempt(workspace):
    task = workspace.task("commit('x', 'x') if turn > 2 else fail(-32004, 'Overloaded')")
    task.ends()
    assert task.outcomes == ["passed"]


def test_an_agent_that_is_not_signed_in_escalates_at_once(workspace):
    task = workspace.task("fail(-32000, 'Authentication required')")
    assert "not signed in" in task.ends("ESCALATED")["waitingOn"]
    assert len(task.script.turns) == 1


def test_permission_is_given_once_by_kind_and_recorded(workspace, repo):
    task = workspace.task("""
        options = [{'optionId': 'a', 'kind': 'allow_always'}, {'optionId': 'b', 'kind': 'allow_once'}]
        answer = ask('session/request_permission', toolCall={'toolCallId': '1', 'kind': 'edit'}, options=options)
        commit('x', answer['result']['outcome']['optionId'] + str(ask('fs/read_text_file')['error']['code']))
    """)
    task.ends()
    assert repo.read("x") == "b-32601"
    assert task.told("Allowed a tool call (edit)")


def test_the_pinned_model_reaches_the_agent(workspace):
    task = workspace.task("commit('x', 'x')", model="small")
    task.ends()
    assert task.script.turns[0]["model"] == "small"


def test_the_archive_has_the_prompt_the_stream_and_all_the_output_with_their_digests(workspace):
    workspace.check("printf start; head -c 300000 /dev/zero | tr '\\0' x; printf '\\0\\377end'")
    task = workspace.task("[say(f'{n} ') for n in range(500)]; print('not json', flush=True); commit('x', 'x')")
    for file in task.ends()["files"]:
        content = task.file(file["name"])
        assert (len(content), hashlib.sha256(content).hexdigest()) == (file["size"], file["sha256"])
    assert task.file("prompt.md").decode() == str(task.script)
    assert task.file("output.log") == b"start" + b"x" * 300000 + b"\0\xffend"
    lines = [json.loads(line) for line in task.file("transcript.jsonl").splitlines()]
    said = [line["params"]["update"]["content"]["text"] for line in lines if line.get("method") == "session/update"]
    assert said == [f"{n} " for n in range(500)]
    preview = task.get("attempts { checks { output { preview { text truncated } } } }")
    preview = preview["attempts"][0]["checks"][0]["output"]["preview"]
    assert (len(preview["text"]), preview["truncated"]) == (200_000, True)
    assert preview["text"].startswith("start") and preview["text"].endswith("end")
    folder = workspace.service.data_dir / "archive" / workspace.name
    assert {path.stat().st_mode & 0o077 for path in (folder, *folder.rglob("*"))} == {0}


@pytest.mark.parametrize("where", ["agent", "check"])
def test_cancelling_stops_the_work_and_keeps_it_on_the_branch(workspace, repo, gate, where):
    workspace.check(gate.shell)
    task = workspace.task(f"commit('x', 'x'); write('y', 'y'); {gate if where == 'agent' else ''}")
    (pid,) = gate.reached()
    assert task.send("cancelTask")["state"] == "CANCELLED"
    (ref,) = task.until(lambda task: task["keptRefs"])["keptRefs"]
    eventually(lambda: not alive(pid))
    assert (repo.git("show", f"{ref}:x"), repo.git("show", f"{ref}:y")) == ("x", "y")
    assert (task["worktree"], repo.merges()) == (None, [])

    gate.open()
    task.script.rewrite("assert sh('git status --porcelain') == '?? y\\n'")
    task.send("retryTask")
    task.ends()
    assert (repo.read("y"), repo.branches, task["keptRefs"]) == ("y", ["main"], [])


def test_cancelling_before_any_work_leaves_no_branch(workspace, repo, gate):
    task = workspace.task(f"{gate}")
    gate.reached()
    task.send("cancelTask")
    task.until(lambda task: task["branch"] is None)
    assert repo.branches == ["main"]


def test_an_agent_gets_an_allow_list_and_nothing_of_harmonics(new_service, repo):
    service = new_service(env={"DEPLOY_SECRET": "1", "MY_LOGIN": "2", "https_proxy": "3"}).start().with_scripted_agent()
    command = next(h["command"] for h in service.ask("{ harnesses { name command } }") if h["name"] == "scripted")
    service.add_harness("scripted", command, passEnv=["MY_*", "HARMONIC_*"], env={"MODE": "4"})
    service.workspace(repo).task("commit('env', json.dumps(dict(os.environ)))").ends()
    env = json.loads(repo.read("env"))
    assert [env.get(name) for name in ("DEPLOY_SECRET", "MY_LOGIN", "https_proxy", "MODE")] == [None, "2", "3", "4"]
    assert not [name for name in env if name.startswith("HARMONIC_")]
