import pytest

from tests.support.service import AGENT
from tests.support.waiting import alive, eventually

COST = "cost { dollars complete gaps tokens { input output cacheRead cacheWrite } }"


def test_known_prices_give_the_cost_of_each_critic_attempt_task_and_workspace(workspace, service):
    verdict = "say(json.dumps({'verdict': 'pass', 'summary': ''}))"
    workspace.critic(f"result.update(usage(input=1_000_000)); {verdict}", model="claude-haiku-4-5")
    source = "commit('x', 'x'); result.update(usage(input=1000, output=2000, read=10_000, write=4000))"
    task = workspace.task(source, model="claude-sonnet-4-5")
    task.ends()
    found = task.get(f"{COST} attempts {{ {COST} checks {{ {COST} }} }}")
    agent = (1000 * 3 + 2000 * 15 + 10_000 * 0.3 + 4000 * 3.75) / 1e6
    assert found["attempts"][0]["checks"][0]["cost"]["dollars"] == pytest.approx(1)
    assert (found["cost"]["dollars"], found["cost"]["complete"]) == (pytest.approx(1 + agent), True)
    assert found["cost"]["tokens"] == {"input": 1_001_000, "output": 2000, "cacheRead": 10_000, "cacheWrite": 4000}
    whole = service.ask(f'{{ cost(workspace: "{workspace.name}", today: true) {{ dollars }} }}')
    assert whole["dollars"] == pytest.approx(1 + agent)
    assert "$1.05" in service.cli("task", "show", task.id)


def test_with_no_usage_the_cost_is_incomplete_and_not_zero(workspace):
    task = workspace.task("commit('x', 'x')")
    task.ends()
    cost = task.get(COST)["cost"]
    assert (cost["dollars"], cost["complete"], cost["gaps"]) == (None, False, ["scripted reported no usage"])


def test_a_dollar_budget_says_when_it_has_no_price_and_adding_one_gives_the_total(workspace, service):
    workspace.set("budget.taskDollars", 0.01)
    task = workspace.task("commit('x', 'x'); result.update(usage(input=2000, output=1000))", model="home-made")
    task.ends()
    before = task.get(f"{COST} budget {{ problem }}")
    assert (before["cost"]["dollars"], before["cost"]["complete"]) == (None, False)
    assert before["budget"]["problem"] == "The budget cannot be enforced: home-made has no price."
    assert task.told("cannot be enforced")
    service.set("prices", {"home-made": {"input": 1, "output": 4}})
    after = task.get(f"{COST} budget {{ problem }}")
    assert (after["cost"]["dollars"], after["cost"]["complete"]) == (pytest.approx(0.006), True)
    assert after["budget"]["problem"] is None


def test_a_spent_budget_escalates_and_extend_goes_on_without_another_turn(workspace, repo):
    task = workspace.task("commit('x', 'x'); result.update(usage(input=150))", settings={"budget.taskTokens": 100})
    assert "150 of 100 tokens" in task.ends("ESCALATED")["waitingOn"]
    workspace.service.cli("task", "extend", task.id, "--tokens", 100)
    task.ends()
    assert (len(task.script.turns), task.outcomes) == (1, ["passed"])


def test_when_the_days_budget_is_spent_other_tasks_wait_until_it_is_raised(workspace):
    workspace.set("budget.dayTokens", 100)
    workspace.task("commit('x', 'x'); result.update(usage(input=150))").ends("ESCALATED")
    waiting = workspace.task("commit('y', 'y')")
    assert "budget for today is spent" in waiting["waitingOn"]
    workspace.set("budget.dayTokens", 1000)
    waiting.ends()


@pytest.mark.parametrize(
    ("setting", "busy", "reason"),
    [("workMinutes", "say('.')", "has worked for its"), ("silenceMinutes", "pass", "was silent")],
)
def test_time_and_silence_stop_the_agent_and_extend_resumes_the_attempt(workspace, setting, busy, reason):
    source = f"while turn == 1:\n    {busy}; time.sleep(0.05)\ncommit('x', 'x')"
    task = workspace.task(source, settings={f"guardrails.{setting}": 0.03})
    assert reason in task.ends("ESCALATED")["waitingOn"]
    eventually(lambda: not alive(task.script.turns[0]["pid"]))
    task.send("extendTask", "minutes: 5")
    task.ends()
    assert task.outcomes == ["passed"]


LOOP = """
    while not cancelled.wait(0.02) and ({until}):
        update('tool_call', toolCallId=str(next(IDS)), title='Run tests', kind='execute', rawInput={{'cmd': 'make'}})
"""


def test_an_agent_in_a_loop_is_nudged_once_and_then_stopped(workspace):
    task = workspace.task(LOOP.format(until="True"))
    assert "even after a nudge" in task.ends("ESCALATED")["waitingOn"]
    assert len(task.script.turns) == 2


def test_an_agent_that_heeds_the_nudge_goes_on(workspace):
    task = workspace.task(LOOP.format(until="steers.empty()") + "    commit('x', 'x')", harness="able")
    task.ends()
    assert task.told("The nudge was delivered mid-turn")


def test_a_harness_out_of_quota_pauses_until_its_reset_and_the_others_go_on(workspace, service):
    workspace.set("limits.workspace", 1)
    service.add_harness("limited", [*AGENT, str(service.scripts)])
    limited = workspace.task(
        """
        if turn == 1:
            write('reset', str(reset := int(time.time()) + 6))
            raise Stop({'error': {'code': -32003, 'message': 'Usage limit reached', 'data': {'resetsAt': reset}}})
        assert time.time() >= int(open('reset').read())
        commit('reset', 'over')
        """,
        harness="limited",
    )
    limited.waits_for("'limited' is out of quota")
    (suspension,) = [one for one in service.ask("{ suspensions { name until } }") if one["name"] == "limited"]
    behind = workspace.task("commit('y', str(time.time()))", harness="limited", priority="HIGH")
    workspace.task("commit('z', 'z')").ends()
    limited.ends()
    behind.ends()
    assert limited.outcomes == ["passed"]
    assert behind.get("attempts { startedAt }")["attempts"][0]["startedAt"] >= suspension["until"]
