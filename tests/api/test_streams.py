"""The log, live: as server-sent events, and as subscriptions on both transports."""

import json
from contextlib import contextmanager

import pytest

from tests.support.sockets import socket


@contextmanager
def messages(service, method, path, **options):
    """Each server-sent event that has data, as its fields."""

    def parse(lines):
        fields = {}
        for line in lines:
            if line:
                name, _, value = line.partition(":")
                fields[name] = value.strip()
                continue
            if fields.get("data"):
                yield fields | {"data": json.loads(fields["data"])}
            fields = {}

    with service.http.stream(method, path, **options) as response:
        assert response.headers["content-type"].startswith("text/event-stream")
        yield parse(response.iter_lines())


@contextmanager
def over_sse(service, query):
    with messages(service, "POST", "/graphql", json={"query": query}, headers={"Accept": "text/event-stream"}) as sent:
        yield (message["data"] for message in sent)


@contextmanager
def over_websocket(service, query):
    with socket(service, Authorization=f"Bearer {service.token}") as opened:
        opened.init().send("subscribe", id="1", payload={"query": query})
        received = iter(opened.receive, None)
        yield ({"errors": m["payload"]} if m["type"] == "error" else m["payload"] for m in received)


either_transport = pytest.mark.parametrize("subscribe", [over_sse, over_websocket])


def until(items, last):
    found = []
    for item in items:
        found.append(item)
        if last(item):
            return found
    raise AssertionError(f"The stream ended after {found}")


def logged(service, after, count):
    nodes = service.ask(f'{{ events(after: "{after}", first: {count}) {{ nodes {{ position }} }} }}')["nodes"]
    return [node["position"] for node in nodes]


def test_events_resume_from_last_event_id_with_none_missed_or_repeated(service, workspace):
    start = service.ask("{ position }")
    with messages(service, "GET", "/events") as live:
        first = workspace.task(draft=True)
        before = until(live, lambda message: message["data"]["taskId"] == first.id)
    workspace.task(draft=True)
    # A browser reconnects to the same address, so the header outranks the query.
    with messages(service, "GET", "/events?after=0", headers={"Last-Event-ID": before[-1]["id"]}) as resumed:
        last = workspace.task(draft=True)
        after = until(resumed, lambda message: message["data"]["taskId"] == last.id)
    ids = [int(message["id"]) for message in before + after]
    assert ids[0] > start and ids == logged(service, ids[0] - 1, len(ids))
    event = after[-1]["data"]
    assert (event["position"], event["type"], event["actor"]) == (ids[-1], "task.created", "operator")
    assert event["data"]["workspace"] == workspace.name


@pytest.mark.parametrize("position", ["-1", "soon", "1.5", "9" * 12, "9" * 30])
def test_a_position_that_is_not_in_the_log_is_refused(service, position):
    answer = service.http.get("/events", headers={"Last-Event-ID": position})
    assert (answer.status_code, answer.json()["errors"][0]["extensions"]["code"]) == (400, "INVALID")


@either_transport
def test_a_subscription_catches_up_and_then_goes_on_live(service, workspace, subscribe):
    start = service.ask("{ position }")
    earlier = workspace.task(draft=True)
    with subscribe(service, f"subscription {{ events(after: {start}) {{ position taskId }} }}") as answers:
        events = (answer["data"]["events"] for answer in answers)
        seen = until(events, lambda event: event["taskId"] == earlier.id)
        later = workspace.task(draft=True)
        seen += until(events, lambda event: event["taskId"] == later.id)
    assert [event["position"] for event in seen] == logged(service, start, len(seen))


@either_transport
def test_a_timeline_subscription_follows_a_task_to_its_merge(service, workspace, subscribe):
    task = workspace.task("commit('new.txt', 'new')", draft=True)
    with subscribe(service, f"subscription {{ timeline(taskId: {task.id}) {{ text state }} }}") as answers:
        task.send("queueTask")
        rows = until((answer["data"]["timeline"] for answer in answers), lambda row: row["state"] == "DONE")
    assert [row["text"] for row in rows] == task.story[: len(rows)]


@either_transport
@pytest.mark.parametrize(
    ("field", "code"),
    [
        ("events(after: 999999999) { position }", "INVALID"),
        ("events { nothing }", "INVALID"),
        ("timeline(taskId: 999999) { text }", "NOT_FOUND"),
    ],
)
def test_a_refused_subscription_has_a_code(service, subscribe, field, code):
    with subscribe(service, f"subscription {{ {field} }}") as answers:
        assert next(answers)["errors"][0]["extensions"]["code"] == code
