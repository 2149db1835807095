import pytest

from tests.support.service import AGENT, Refusal
from tests.trackers.contract import READY
from tests.trackers.mirrored import Mirrored
from tests.trackers.sites import FolderSite


def route(service, label, harness, model=None, workspace=None):
    query = """mutation($l: String!, $h: String!, $m: String, $w: String) {
        addRoute(label: $l, harness: $h, model: $m, workspace: $w) { key } }"""
    service.ask(query, l=label, h=harness, m=model, w=workspace and workspace.name)


def shown(task):
    found = task.get("harness model routingLabel { label applied }")
    return found["harness"], found["model"], *(found["routingLabel"] or {}).values()


def ran_on(task):
    return [(one["harness"], one["model"]) for one in task.get("attempts { harness model }")["attempts"]]


def test_the_first_label_in_the_list_wins_whatever_its_case_and_native_tasks_are_not_routed(in_files, workspace):
    service = workspace.service
    workspace.set("autoRunner.enabled", False)
    route(service, "Reasoning", "able", "big", workspace)
    route(service, "cheap", "scripted", "small", workspace)
    with pytest.raises(Refusal, match="routed twice"):
        route(service, "CHEAP", "able", None, workspace)
    _, task = in_files.ticket("commit('new', '1')", labels=[READY, "CHEAP", "reasoning"])
    assert shown(task) == ("able", "big", "Reasoning", True)
    assert shown(workspace.task(draft=True)) == ("scripted", None)
    service.cli("route", "order", "cheap", "-w", workspace.name)
    task.send("runTask")
    task.ends()
    assert (ran_on(task), task.script.turns[0]["model"]) == ([("scripted", "small")], "small")


def test_a_harness_or_a_model_on_the_ticket_puts_the_whole_label_aside(in_files, workspace):
    workspace.set("defaults.model", "usual")
    route(workspace.service, "reasoning", "able", "big", workspace)
    route(workspace.service, "plain", "able", None, workspace)
    tasks = [in_files.ticket("commit(session['script'], '')", labels=[label])[1] for label in ("reasoning",) * 2]
    workspace.service.cli("task", "edit", tasks[0].id, "--model", "mine")
    workspace.service.cli("task", "edit", tasks[1].id, "--harness", "able")
    assert [shown(task) for task in tasks] == [
        ("scripted", "mine", "reasoning", False),
        ("able", "usual", "reasoning", False),
    ]
    tasks.append(in_files.ticket("commit('plain', '')", labels=["plain"])[1])
    assert shown(tasks[2]) == ("able", None, "plain", True)
    for task in tasks:
        task.send("runTask")
        task.ends()
    assert [ran_on(task) for task in tasks] == [[("scripted", "mine")], [("able", "usual")], [("able", None)]]


def test_a_running_attempt_is_not_moved_and_the_next_takes_the_new_route_in_a_new_session(in_files, workspace, gate):
    workspace.set("attempts.max", 1)
    workspace.check("test -f good")
    route(workspace.service, "cheap", "able", "small", workspace)
    route(workspace.service, "reasoning", "able", "big", workspace)
    ref, task = in_files.ticket(f"{gate}; commit('good' if turn == 3 else 'bad', str(turn))", labels=[READY, "cheap"])
    gate.reached()
    in_files.site.unlabel(ref, "cheap")
    in_files.site.label(ref, "reasoning")
    in_files.poll()
    assert shown(task)[:2] == ("able", "small")
    gate.open()
    for state in ("ESCALATED", "ESCALATED"):
        task.ends(state)
        task.send("retryTask")
    task.ends()
    turns = [(turn["model"], turn["opened"]) for turn in task.script.turns]
    assert turns == [("small", "session/new"), ("big", "session/new"), ("big", "session/load")]
    assert sum("Route changed" in row for row in task.story) == 1


def test_an_epics_own_turn_follows_its_own_label(in_files, workspace, repo):
    route(workspace.service, "cheap", "scripted", "small", workspace)
    route(workspace.service, "reasoning", "able", "big", workspace)
    workspace.set("epicChecks", [{"kind": "command", "name": "whole", "command": ["test", "-f", "fixed"]}])
    ref = in_files.write("commit('fixed', '1')", labels=["epic", "reasoning"], finish=False)
    _, member = in_files.ticket("commit('one', '1')", labels=[READY, "cheap"], body=f"Part of #{ref}")
    epic = in_files.task(ref)
    epic.ends()
    assert [turn["model"] for turn in (*member.script.turns, *epic.script.turns)] == ["small", "big"]


def test_a_workspace_overlays_the_global_list_and_a_missing_harness_has_no_fallback(own_service, repo):
    service, workspace = own_service, own_service.workspace(repo)
    mirrored = Mirrored(workspace, FolderSite(repo))
    service.add_harness("spare", [*AGENT, str(service.scripts)])
    route(service, "cheap", "scripted", "small")
    route(service, "reasoning", "spare", "big")
    _, task = mirrored.ticket(labels=["cheap", "later"])
    assert shown(task) == ("scripted", "small", "cheap", True)
    service.cli("route", "remove", "cheap", "-w", workspace.name)
    assert shown(task) == ("scripted", None)
    route(service, "later", "able", "new")
    assert shown(task) == ("able", "new", "later", True)
    route(service, "cheap", "able", "local", workspace)
    service.cli("route", "order", "cheap", "-w", workspace.name)
    assert shown(task) == ("able", "local", "cheap", True)
    assert service.json("route", "list")[0]["model"] == "small"

    service.cli("harness", "remove", "spare")
    _, task = mirrored.ticket("commit('new', '1')", labels=[READY, "reasoning"])
    stuck = task.ends("ESCALATED")
    assert "'reasoning' routes to Harness 'spare'" in stuck["waitingOn"] and stuck["attempts"] == []
    task.send("retryTask", 'harness: "able"')
    task.ends()
    assert ran_on(task) == [("able", None)]
