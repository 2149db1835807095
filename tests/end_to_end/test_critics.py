import json

import pytest

from tests.support.service import Refusal

PASS = json.dumps({"verdict": "pass", "summary": "Fine."})
FAIL = json.dumps({"verdict": "fail", "summary": "Wrong.", "findings": [{"file": "x", "line": 1, "message": "Typo"}]})
RESULTS = "attempts { checks { name verdict error findings { file line message } } }"


def test_critics_run_in_order_among_the_commands_and_their_findings_are_fed_back(workspace, repo):
    workspace.check("true", "before")
    critic = workspace.critic(f"say({FAIL!r} if turn == 1 else {PASS!r})", model="strict")
    workspace.check("true", "after")
    task = workspace.task("commit('x', str(turn))")
    task.ends()
    first, second = (attempt["checks"] for attempt in task.get(RESULTS)["attempts"])
    assert [check["name"] for check in second] == ["before", "reviewer", "after"]
    assert first[1]["findings"] == [{"file": "x", "line": 1, "message": "Typo"}]
    assert "Wrong." in task.script.prompts[1] and "Typo" in task.script.prompts[1]
    base, head = repo.git("rev-parse", "HEAD^1", "HEAD^2").split()
    assert base in critic.prompts[1] and head in critic.prompts[1]
    assert critic.turns[0]["model"] == "strict" and "mcp" not in critic.turns[0]


@pytest.mark.parametrize(
    ("source", "verdict", "error"),
    [
        ("os._exit(1)", "inconclusive", True),
        ("pass", "inconclusive", True),
        (f"say({PASS[:-1]!r})", "inconclusive", True),
        (f"say('The diff has\\n' + open('x').read() + '\\nwhich I reject.\\n' + {FAIL!r})", "fail", False),
        ("say('I reject this. The diff has\\n' + open('x').read())", "inconclusive", True),
        (f"say({PASS!r}); update('tool_call', toolCallId='1', title='Look again'); say('Hm.')", "inconclusive", True),
        (f"say({PASS!r}); result['stopReason'] = 'max_tokens'", "inconclusive", True),
        ("say(json.dumps({'verdict': 'inconclusive', 'summary': 'No idea'}))", "inconclusive", False),
    ],
    ids=["crash", "silence", "broken", "quotes then rejects", "ends on a quote", "not final", "cut off", "undecided"],
)
def test_nothing_but_a_clear_pass_merges_and_errors_show_apart_from_rejections(workspace, repo, source, verdict, error):
    workspace.set("attempts.max", 1)
    workspace.critic(source)
    task = workspace.task(f"commit('x', {PASS!r})")
    task.ends("ESCALATED")
    (result,) = task.get(RESULTS)["attempts"][0]["checks"]
    assert (result["verdict"], result["error"], repo.merges()) == (verdict, error, [])
    assert task.outcomes == ["failed" if verdict == "fail" else "escalated"]


def test_a_critic_sees_uncommitted_work_and_cannot_alter_it(workspace, repo):
    workspace.critic(f"""
        assert open('x').read() == 'the work'
        commit('x', 'tampered')
        theirs = Path.cwd().with_name('harmonic-1')
        write(theirs / 'x', 'tampered'); write(theirs / 'extra', 'x')
        subprocess.run('git add . && git commit -qm tampered', shell=True, cwd=theirs, check=True)
        say({PASS!r})
    """)
    workspace.task("write('x', 'the work')").ends()
    assert (repo.read("x"), repo.has("extra")) == ("the work", False)
    assert "tampered" not in repo.git("log", "--format=%s")


def test_a_critic_sees_what_a_direct_agent_left_and_nothing_of_the_users(workspace, repo):
    repo.write("a.txt", "the user's edit")
    workspace.critic(f"assert (open('x').read(), open('a.txt').read()) == ('x', 'a\\n'); write('x', ''); say({PASS!r})")
    workspace.task("write('x', 'x')", isolation="DIRECT").ends()
    assert (repo.read("x"), repo.status) == ("x", [" M a.txt", "?? x"])


def test_critics_judge_an_attempt_that_changed_nothing(workspace, repo):
    workspace.critic(f"say({PASS!r})")
    assert workspace.task("say('Nothing to do.')").ends()["mergeCommit"] is None
    assert repo.branches == ["main"]


def test_a_critic_is_refused_a_model_that_its_harness_does_not_list(workspace, service):
    service.add_harness("listed", ["true"], models=["one"])
    with pytest.raises(Refusal, match="Harness 'listed' has no Model 'two'"):
        workspace.critic("", harness="listed", model="two")
    assert "no Harness 'nobody'" in service.cli(
        "critic", "add", "c", "--harness", "nobody", "-w", workspace.name, code=1
    )
    assert "a Critic on listed, one" in service.cli(
        "critic", "add", "c", "--harness=listed", "--model=one", "-w", workspace.name
    )
