from itertools import islice

from ops.client import Client

FIELDS = "position type taskId"


def test_subscribers_that_reconnect_after_a_crash_miss_nothing_and_get_nothing_twice(own_service, repo):
    service, gate = own_service, own_service.gate()
    task = service.workspace(repo).task(f"{gate}; commit('x', 'x')")
    gate.reached()

    def subscriptions(after):
        client = Client(service.url, service.token)
        return [
            client.stream(f"/events?after={after[0]}"),
            client.subscribe(f"subscription {{ events(after: {after[1]}) {{ {FIELDS} }} }}"),
            client.subscribe(f'subscription {{ events(after: {after[2]}, types: ["task.*"]) {{ {FIELDS} }} }}'),
            client.subscribe(f"subscription {{ timeline(taskId: {task.id}, after: {after[3]}) {{ position type }} }}"),
        ]

    seen = [list(islice(events, 2)) for events in subscriptions([0] * 4)]
    service.restart("kill")
    resumed = subscriptions([events[-1]["position"] for events in seen])
    gate.open()
    for earlier, events in zip(seen, resumed, strict=True):
        while earlier[-1]["type"] != "task.done":
            earlier.append(next(events))

    done = seen[0][-1]["position"]
    log = service.ask(f"{{ events(first: {done}) {{ nodes {{ position type row {{ text }} }} }} }}")["nodes"]
    assert [[event["position"] for event in events] for events in seen] == [
        list(range(1, done + 1)),
        list(range(1, done + 1)),
        [event["position"] for event in log if event["type"].startswith("task.")],
        [event["position"] for event in log if event["row"]],
    ]


def test_a_timeline_subscriber_hears_of_an_export_and_that_export_verifies(service, workspace, tmp_path):
    task = workspace.task("commit('x', 'x')")
    task.ends()
    task.until(lambda task: not task["branch"] and not task["worktree"])
    query = f"subscription {{ timeline(taskId: {task.id}) {{ type }} }}"
    rows = Client(service.url, service.token).subscribe(query)
    list(islice(rows, len(task.story)))
    workspace.set("export.directory.path", str(tmp_path))
    workspace.set("export.directory.enabled", True)
    service.cli("exports", "again", task.id)
    assert next(rows)["type"].startswith("export.")
    (file,) = tmp_path.rglob("*.tar.gz")
    assert service.json("audit", "verify", file)["intact"]
