import pytest

from tests.support.service import Refusal, Task

WORK = "commit('x', session['model']); result.update(usage(input=10))"


def best_of(workspace, source, *models, **more):
    return workspace.task(source, bestOf=[{"harness": "scripted", "model": model} for model in models], **more)


def entrants(task):
    return [Task(task.service, number) for number in task.get("entrants")["entrants"]]


def test_entrants_run_side_by_side_and_the_operator_picks_among_those_that_passed(workspace, repo, gate):
    workspace.set("attempts.max", 1)
    workspace.set("limits.workspace", 3)
    workspace.check("! grep -q bad x")
    task = best_of(workspace, f"{WORK}; {gate}", "one", "two", "bad")
    after = workspace.task("commit('y', open('x').read())", blockers=[task.id])
    task.until(lambda _: len(task.script.turns) == 3)
    assert len({turn["cwd"] for turn in task.script.turns}) == 3
    gate.open()
    assert "harmonic task pick" in task.ends("REVIEW")["waitingOn"]
    one, two, bad = entrants(task)
    with pytest.raises(Refusal, match="Only an entrant whose work passed"):
        task.send("pickEntrant", f"entrant: {bad.id}")
    workspace.service.cli("task", "pick", task.id, two.id)
    after.ends()
    assert (repo.read("y"), len(repo.merges()), task["model"], task["verified"]) == ("two", 2, "two", True)
    assert repo.git("show", f"{one['keptRefs'][0]}:x") == "one" and one.file("prompt.md")
    assert (bad["state"], two["keptRefs"]) == ("CANCELLED", [])
    assert task.get("cost { tokens { input } }")["cost"]["tokens"]["input"] == 30


def test_a_critic_picks_even_with_a_single_slot(workspace, repo):
    workspace.set("limits.workspace", 1)
    source = f"""
        if session['model'] == 'wise':
            pairs = re.findall(r'(\\d+)\\D*[0-9a-f]{{40}}\\W+([0-9a-f]{{40}})', prompt)
            best = next(int(n) for n, head in pairs if sh(f'git show {{head}}:x') == 'two')
            say(json.dumps({{'winner': best, 'summary': 'It says two.'}}))
        else:
            {WORK}
    """
    task = best_of(workspace, source, "one", "two", settings={"bestOf.judge": {"harness": "scripted", "model": "wise"}})
    task.ends()
    assert repo.read("x") == "two" and task.told("It says two.")


def test_a_judge_that_names_no_entrant_leaves_it_to_the_operator(workspace):
    source = f"say('{{\"winner\": 0}}') if session['model'] is None else exec({WORK!r})"
    best_of(workspace, source, "one", "two", settings={"bestOf.judge": {"harness": "scripted"}}).ends("REVIEW")


def test_if_no_entrant_passes_the_task_escalates_and_a_retry_holds_a_new_round(workspace, repo):
    task = best_of(workspace, "pass", "one", "two")
    assert "No entrant passed" in task.ends("ESCALATED")["waitingOn"]
    task.script.rewrite(f"if session['model'] == 'one': {WORK}")
    task.send("retryTask")
    task.ends()
    assert repo.read("x") == "one"
    assert [entrant["state"] for entrant in entrants(task)] == ["CANCELLED", "CANCELLED", "DONE", "CANCELLED"]


def test_cancelling_the_task_cancels_its_entrants(workspace, gate):
    task = best_of(workspace, f"{gate}", "one", "two")
    gate.reached()
    task.send("cancelTask")
    for entrant in entrants(task):
        entrant.ends("CANCELLED")
