import json
from datetime import UTC, datetime, timedelta

import pytest

from ops.cli.events import moment
from ops.cli.session import UsageError


def objects(text):
    return [json.loads(line) for line in text.splitlines()]


def test_why_leads_through_the_blocker_that_finished_back_to_a_request(service, workspace):
    blocker = workspace.task("commit('x', 'x')", draft=True)
    blocked = workspace.task("commit('y', 'y')", blockers=[blocker.id])
    blocker.send("queueTask")
    blocked.ends()
    causes = service.json("why", blocked.id)["causes"]
    steps = [(event["taskId"], event["type"]) for event in causes]
    assert steps[0] == (blocked.id, "task.done")
    assert steps[steps.index((blocked.id, "task.started")) + 1] == (blocker.id, "task.done")
    assert (steps[-1], causes[-1]["cause"]) == ((blocker.id, "task.queued"), None)
    assert [event["cause"] for event in causes[:-1]] == [event["position"] for event in causes[1:]]
    assert len({(event["taskId"], event["correlation"]) for event in causes}) == 2

    told = service.cli("why", blocked.id).splitlines()
    assert told[0].endswith(": done.") and told[-1].endswith("Queued")
    assert "Raise --limit" in service.cli("why", blocked.id, "--limit", 2)
    page = service.ask(
        f'{{ why(taskId: {blocked.id}, first: 2, after: "{causes[1]["position"]}") {{ nodes {{ type }} }} }}'
    )
    assert [event["type"] for event in page["nodes"]] == [event["type"] for event in causes[2:4]]


def test_a_task_that_waited_was_started_by_the_setting_or_the_slot_that_it_waited_for(service, workspace):
    workspace.set("autoRunner.enabled", False)
    workspace.set("limits.workspace", 1)
    first, second = workspace.task("commit('x', 'x')"), workspace.task("commit('y', 'y')")
    workspace.set("autoRunner.enabled", True)
    second.ends()
    steps = [
        (e["taskId"], e["type"])
        for e in service.ask(f"{{ why(taskId: {second.id}) {{ nodes {{ taskId type }} }} }}")["nodes"]
    ]
    assert steps[steps.index((second.id, "task.started")) + 1][0] == first.id
    assert steps[-2:] == [(first.id, "task.started"), (None, "setting.changed")]


def test_replay_steps_through_a_task_and_a_stretch_of_time(service, workspace):
    began = datetime.now(UTC).isoformat()
    task = workspace.task("commit('x', 'x')", draft=True, title="Paint the \x1b[31mshed")
    task.send("queueTask")
    task.ends()
    steps = objects(service.cli("replay", task.id, "--json"))
    assert list(dict.fromkeys(step["task"]["state"] for step in steps)) == [
        "DRAFT",
        "READY",
        "WORKING",
        "MERGING",
        "DONE",
    ]
    assert "It is a draft" in service.cli("replay", task.id, "--at", steps[0]["position"])

    stepped = service.cli("replay", task.id, "--step", stdin="\nq\n")
    assert "Queued" in stepped and "Attempt 1" not in stepped
    window = service.cli("replay", "--since", began, "--until", steps[1]["at"])
    assert "Created as a draft" in window and "  ready (" in window and "Done" not in window and "\x1b" not in window
    assert "There is no Task 999999" in service.cli("replay", 999999, code=1)


def test_events_are_filtered_and_printed_one_object_a_line(service, workspace):
    task = workspace.task(draft=True)
    task.send("cancelTask")
    (event,) = objects(service.cli("events", "--json", "--task", task.id, "--type", "task.cancelled", "--since", "5m"))
    assert event == objects(service.cli("events", "--json", "--after", event["position"] - 1))[0]
    assert service.cli("events", "--task", task.id, "--actor", "nobody") == ""
    assert "cannot read 'soon' as a time" in service.cli("events", "--since", "soon", code=2)


def test_times_are_read_as_people_type_them():
    now = datetime.now(UTC)
    assert abs(moment("", "2h") - (now - timedelta(hours=2))) < timedelta(seconds=5)
    assert moment("", " 2026-03-01 14:30Z ") == moment("", "2026-03-01T16:30+02:00")
    assert moment("", "2026-03-01") < moment("", "2026-03-01T23:59") < moment("", "2026-03-01", end_of_day=True)
    assert now - timedelta(hours=25) < moment("", "9:05") <= now
    assert (moment("", "9:05").hour, moment("", "9:05").minute) == (9, 5)
    for wrong in ("25:00", "2026-13-01", "99999999999w", "03/01/2026"):
        with pytest.raises(UsageError):
            moment("", wrong)
