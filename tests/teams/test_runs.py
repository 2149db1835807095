import json
import threading

import httpx
import pytest

from tests.support.waiting import eventually

RUN = "id status reason state receipts { agent status laneWait } asks { text }"


def recipe(service, name):
    return "\n" + service.cli("team", "recipe", name)


def run(service, name, *inputs, code=0):
    words = [word for pair in inputs for word in ("-i", pair)]
    return json.loads(service.cli("team", "run", name, *words, "--json", code=code))


def start(service, name, **given):
    return service.ask("mutation($n: String!, $i: JSON) { runTeam(name: $n, input: $i) { id } }", n=name, i=given)["id"]


def ended(service, run_id):
    return service.ask(f"{{ teamRun(id: {run_id}, wait: true) {{ {RUN} }} }}")


def agents(**tables):
    return "".join(
        f"[agents.{name}]\n" + "".join(f"{key} = {json.dumps(value)}\n" for key, value in keys.items())
        for name, keys in tables.items()
    )


def test_the_briefing_recipe_fans_out_and_in_with_receipts(service, provider, deploy):
    together = threading.Barrier(2, timeout=20)
    provider.reply = lambda prompt, model: "the briefing" if "one-page" in prompt else f"note {together.wait()}"
    found = run(service, deploy(recipe(service, "briefing")), "topic=${state.notes} in tides")
    assert (found["status"], found["state"]["briefing"]) == ("completed", "the briefing")
    assert sorted(found["state"]["notes"]) == ["note 0", "note 1"]
    assert "- note 0" in provider.prompts[2] and "${state.notes} in tides" in provider.prompts[2]
    assert (found["contention"][0]["applied"], found["contention"][0]["retried"]) == (2, 1)
    editor = found["receipts"][2]
    assert (editor["agent"], editor["modelRequested"], editor["modelServed"]) == ("editor", [], "mock/small")
    assert (found["cost"]["tokens"]["total"], found["cost"]["complete"]) == (45, False)
    assert len({receipt["hash"] for receipt in found["receipts"]}) == 3 and found["seal"]


def test_a_clean_plan_shows_waves_landings_and_models_and_a_faulty_one_is_not_deployed(service, provider, tmp_path):
    (file := tmp_path / "t.toml").write_text(source := recipe(service, "briefing").replace('briefing"\nd', 'never"\nd'))
    plan = service.json("team", "plan", file)
    assert (plan["waves"], plan["models"]["editor"]) == ([["facts", "risks"], ["editor"]], "mock/small")
    assert plan["landings"]["notes"] == {"landing": "extend", "writers": ["facts", "risks"]}
    file.write_text(source.replace('"facts", "risks"', '"fact", "risks"'))
    assert f"{file}:28: agents.editor.after: There is no agent 'fact'." in service.cli("team", "deploy", file, code=1)
    assert "No team 'never' is deployed" in service.cli("team", "run", "never", code=1)


def test_inputs_are_checked_before_a_run_starts(service, provider, deploy):
    name = deploy(recipe(service, "briefing"))
    assert "needs the input topic" in service.cli("team", "run", name, code=1)
    assert "Did you mean 'topic'" in service.cli("team", "run", name, "-i", "topik=x", code=1)
    assert provider.requests == []


def test_the_first_model_that_resolves_serves_with_its_effort(service, provider, deploy):
    one = {"instructions": "Go", "writes": ["out"], "model": ["gone/x", "mock/wise"], "effort": "high"}
    (receipt,) = run(service, deploy('[state]\nout = "text"\n' + agents(a=one)))["receipts"]
    assert (receipt["modelRequested"], receipt["modelServed"]) == (["gone/x", "mock/wise"], "mock/wise")
    assert (provider.requests[0]["model"], provider.requests[0]["reasoning_effort"]) == ("wise", "high")


@pytest.mark.parametrize(
    ("ballots", "status", "dissent", "abstentions"),
    [
        (["Yes.", "yes", "no", 400], "completed", ["c"], ["d"]),
        (["yes", "yes", "no", "no"], "failed", [], []),
    ],
)
def test_a_majority_of_the_ballots_cast_lands(service, provider, deploy, ballots, status, dissent, abstentions):
    provider.reply = lambda prompt, model: ballots["abcd".index(prompt[0])]
    voters = {name: {"instructions": name, "writes": ["answer"], "landing": "vote"} for name in "abcd"}
    last = {"template": "We say ${state.answer}", "writes": ["out"], "after": list(voters)}
    name = deploy('[state]\nanswer = "text"\nout = "text"\n' + agents(**voters, last=last))
    found = run(service, name, code=int(status == "failed"))
    (vote,) = found["votes"]
    assert (found["status"], vote["row"], vote["dissent"], vote["abstentions"]) == (
        status,
        "vote:answer",
        dissent,
        abstentions,
    )
    assert (vote["tally"]["yes"], found["state"]["out"]) == (["a", "b"], "We say Yes." if dissent else None)


def test_a_failed_agent_skips_those_after_it_and_no_others(service, provider, deploy):
    provider.reply = lambda prompt, model: 400 if prompt == "a" else "fine"
    tables = {name: {"instructions": name, "writes": [name]} for name in "abc"}
    tables["b"]["after"] = ["a"]
    found = run(service, deploy('[state]\na = "text"\nb = "text"\nc = "text"\n' + agents(**tables)), code=1)
    assert {receipt["agent"]: receipt["status"] for receipt in found["receipts"]} == {
        "a": "failed",
        "b": "skipped",
        "c": "ok",
    }
    assert found["reason"].startswith("a failed")


def test_a_lane_seats_so_many_and_the_next_says_how_long_it_waited(service, provider, deploy):
    provider.serve(service, seats=2)
    go = threading.Event()
    provider.reply = lambda prompt, model: go.wait(20) and "x"
    three = {name: {"instructions": name, "writes": ["all"], "landing": "extend"} for name in "abc"}
    run_id = start(service, deploy('[state]\nall = "list"\n' + agents(**three)))
    eventually(lambda: len(provider.requests) == 2)
    assert service.json("team", "show", run_id)["receipts"] == [] and len(provider.requests) == 2
    go.set()
    assert sorted(receipt["laneWait"] > 0 for receipt in ended(service, run_id)["receipts"]) == [False, False, True]


def test_a_restart_resumes_a_run_and_repeats_no_settled_agent(own_service, provider, deploy):
    provider.serve(own_service)
    go = threading.Event()
    provider.reply = lambda prompt, model: ("one-page" not in prompt or go.wait(30)) and "words"
    run_id = start(own_service, deploy(recipe(own_service, "briefing"), on=own_service), topic="x")
    eventually(lambda: len(provider.requests) == 3)
    own_service.restart("kill")
    go.set()
    assert ended(own_service, run_id)["state"] == {"notes": ["words", "words"], "briefing": "words"}
    assert ["one-page" in prompt for prompt in provider.prompts] == [False, False, True, True]


def test_the_daily_brief_remembers_across_redeploys_and_a_new_name_starts_fresh(service, provider, deploy):
    provider.reply = lambda prompt, model: f"subject {len(provider.requests)}"
    name = deploy(source := recipe(service, "daily-brief"))
    run(service, name)
    run(service, deploy(source, name=name))
    assert "- subject 2" in provider.prompts[2]
    remembered = service.json("team", "memory", name)
    assert (remembered["memory"], len(remembered["folds"])) == ({"told": ["subject 2", "subject 4"]}, 2)
    assert run(service, deploy(source))["state"]["told"] == ["subject 6"]


def test_runs_that_overlap_both_fold_onto_memory(service, provider, deploy):
    together = threading.Barrier(2, timeout=20)
    provider.reply = lambda prompt, model: str(together.wait())
    name = deploy('[memory]\nlog = "extend"\n' + agents(a={"instructions": "Go", "writes": ["log"]}))
    for run_id in (start(service, name), start(service, name)):
        ended(service, run_id)
    assert sorted(service.json("team", "memory", name)["memory"]["log"]) == ["0", "1"]


def test_the_repo_watcher_is_fed_by_a_hook_that_gives_one_refusal_for_every_mistake(service, provider, deploy):
    name = deploy(recipe(service, "repo-watcher"))
    (hook,) = service.json("team", "hooks", name)
    url, token = hook["url"], hook["url"].rpartition("/")[2]
    with httpx.Client(trust_env=False) as caller:
        wrong = [url.replace(token, "0" * 40), url.replace("/feed/", "/food/"), url.replace(name, "nobody")]
        assert len({(r.status_code, r.text) for r in (caller.post(one, json={"news": "x"}) for one in wrong)}) == 1
        assert caller.post(url, content=b"x" * 300_000).status_code == 413
        assert caller.post(url, content=b"{").status_code == 400
        run_id = caller.post(url, json={"news": "a force push", "other": 1}).raise_for_status().json()["run"]
        assert ended(service, run_id)["status"] == "completed"
        assert 429 in {caller.post(url, content=b"{").status_code for _ in range(60)}
        service.cli("team", "hooks", name, "--rotate")
        assert caller.post(url, json={"news": "x"}).status_code == 404
    assert service.json("team", "show", run_id)["provenance"] == "hook:feed"
    assert "a force push" in service.json("team", "memory", name)["memory"]["picture"]
    assert token not in service.cli("events", "--json") + service.log.read_text()


def test_the_gated_release_shows_the_draft_and_the_note_steers_the_rest(service, provider, deploy):
    name = deploy(recipe(service, "gated-release"))
    waiting = run(service, name, "changes=faster merges")
    assert waiting["status"] == "waiting" and "faster merges" in waiting["asks"][0]["text"]
    done = service.json("team", "approve", waiting["id"], "--note", "Thank the testers")
    assert done["status"] == "completed" and "Thank the testers" in done["state"]["announcement"]
    rejected = service.json("team", "reject", run(service, name, "changes=x")["id"])
    assert (rejected["status"], rejected["state"]["announcement"]) == ("rejected", None)
    assert service.json("team", "cancel", run(service, name, "changes=x")["id"])["status"] == "cancelled"


def test_a_schedule_fires_once_for_each_time_however_many_restarts(own_service, deploy):
    every_two_seconds = '[schedule]\ncron = "* * * * * */2"\n[state]\nout = "text"\n'
    name = deploy(every_two_seconds + agents(a={"template": "x", "writes": ["out"]}), on=own_service)

    def firings():
        events = map(json.loads, own_service.cli("events", "--json").splitlines())
        return [event["data"]["due"] for event in events if event["type"] == "team.schedule_fired"]

    for _ in range(2):
        so_far = len(firings())
        eventually(lambda: len(firings()) > so_far)  # noqa: B023
        own_service.restart("kill")
    own_service.cli("team", "retire", name)
    runs = own_service.json("team", "runs", name)
    assert len(firings()) == len(set(firings())) == len(runs) and {one["provenance"] for one in runs} == {"schedule"}


def test_a_run_writes_its_result_as_a_draft_task(service, provider, deploy, workspace):
    provider.reply = lambda prompt, model: "Fix the crash in checkout"
    head = f'[state]\nticket = "text"\n[tasks]\nworkspace = "{workspace.name}"\nprompt = "ticket"\n'
    (task,) = run(service, deploy(head + agents(a={"instructions": "Triage", "writes": ["ticket"]})))["tasks"]
    shown = service.json("task", "show", task)
    assert (shown["title"], shown["state"]) == ("Fix the crash in checkout", "draft")


def test_a_task_is_written_once_however_long_memory_holds_its_prompt(service, deploy, workspace):
    head = f'[input]\nx = {{}}\n[memory]\nseen = "extend"\n[tasks]\nworkspace = "{workspace.name}"\nprompt = "seen"\n'
    name = deploy(head + agents(a={"template": "${input.x}", "writes": ["seen"]}))
    assert [len(run(service, name, f"x={x}")["tasks"]) for x in ("One", "Two")] == [1, 1]


def test_rejecting_one_gate_ends_a_run_that_also_waits_at_another(service, deploy):
    last = {"template": "Shipped", "writes": ["out"], "after": ["b"]}
    run_id = start(service, deploy('[state]\nout = "text"\n' + agents(a={"ask": "A?"}, b={"ask": "B?"}, c=last)))
    eventually(lambda: len(ended(service, run_id)["asks"]) == 2)
    assert "is rejected" in service.cli("team", "reject", run_id, "--gate", "a")
    statuses = {one["agent"]: one["status"] for one in ended(service, run_id)["receipts"]}
    assert statuses == {"a": "rejected", "b": "skipped", "c": "skipped"}


def test_false_is_shown_as_a_result_and_a_write_that_nests_too_deep_fails(service, deploy):
    name = deploy('[input]\nx = {}\n[state]\nout = "json"\n' + agents(a={"template": "${input.x}", "writes": ["out"]}))
    assert "out:\n  false" in service.cli("team", "run", name, "-i", "x=false")
    assert "nested more than 50 deep" in run(service, name, "x=" + "[" * 51 + "]" * 51, code=1)["reason"]


def test_a_hook_says_what_is_wrong_with_a_payload(service, deploy):
    name = deploy("[input]\nx = {}\n[hooks.h]\n" + agents(gate={"ask": "${input.x}"}))
    (hook,) = service.json("team", "hooks", name)
    for payload, said in (("{}", "as a field of the payload"), ('{"x":' + "[" * 600 + "]" * 600 + "}", "50 deep")):
        answer = httpx.post(hook["url"], content=payload, trust_env=False)
        assert answer.status_code == 400 and said in answer.text
