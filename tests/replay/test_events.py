import json

import pytest

from tests.support.service import Refusal

EVENT = "position type at actor cause correlation taskId"
PAGE = "pageInfo { hasNextPage endCursor }"


def found(service, arguments, fields=EVENT):
    return service.ask(f"{{ events(first: 1000, {arguments}) {{ nodes {{ {fields} }} }} }}")["nodes"]


@pytest.fixture
def done(workspace):
    task = workspace.task("commit('x', 'x')")
    task.ends()
    task.until(lambda task: not task["branch"] and not task["worktree"])
    return task


def test_each_filter_gives_what_a_scan_of_the_log_gives(service, workspace):
    start = service.ask("{ position }")
    tasks = [workspace.task(f"commit('{name}', 'x')") for name in "ab"]
    for task in tasks:
        task.ends()
    log = found(service, f'after: "{start}"')
    early, late, correlation = log[5]["at"], log[-5]["at"], log[0]["correlation"]
    for arguments, keep in {
        f"taskId: {tasks[1].id}": lambda e: e["taskId"] == tasks[1].id,
        'types: ["task.done", "merge.*"]': lambda e: e["type"] == "task.done" or e["type"].startswith("merge."),
        'types: ["git"]': lambda e: e["type"].startswith("git."),
        f'actor: "merge-queue", taskId: {tasks[0].id}': lambda e: (
            (e["actor"], e["taskId"]) == ("merge-queue", tasks[0].id)
        ),
        f'correlation: "{correlation}"': lambda e: e["correlation"] == correlation,
        f'since: "{early}", until: "{late}"': lambda e: early <= e["at"] <= late,
    }.items():
        given = [e for e in found(service, f'after: "{start}", {arguments}') if e["position"] <= log[-1]["position"]]
        assert given == [event for event in log if keep(event)] != [], arguments


def test_events_page_backwards_and_come_with_their_words(service, done):
    query = f"""query($after: String) {{ events(taskId: {done.id}, types: ["task.created", "task.started", "task.done"],
        newestFirst: true, first: 2, after: $after) {{ nodes {{ type row {{ text }} }} {PAGE} }} }}"""
    first = service.ask(query)
    rest = service.ask(query, after=first["pageInfo"]["endCursor"])
    assert first["nodes"] + rest["nodes"] == [
        {"type": "task.done", "row": {"text": "Done"}},
        {"type": "task.started", "row": None},
        {"type": "task.created", "row": {"text": "Created"}},
    ]
    assert (first["pageInfo"]["hasNextPage"], rest["pageInfo"]["hasNextPage"]) == (True, False)


def test_a_time_gives_the_position_that_the_log_had_then(service, workspace):
    tasks = [workspace.task(draft=True) for _ in range(3)]
    (created,) = found(service, f"taskId: {tasks[1].id}")
    assert service.ask(f'{{ positionAt(time: "{created["at"]}") }}') == created["position"]
    assert service.ask('{ positionAt(time: "2001-01-01T00:00:00Z") }') == 0
    seen = [service.ask(f"{{ task(id: {task.id}, asOf: {created['position']}) {{ id }} }}") for task in tasks]
    assert seen == [{"id": tasks[0].id}, {"id": tasks[1].id}, None]
    board = service.ask(f"""{{ fleetBoard(asOf: {created["position"]}, search: "#{tasks[1].id}", priority: NORMAL) {{
        columns {{ count tasks {{ nodes {{ id }} }} }} }} }}""")
    assert board["columns"][0] == {"count": 1, "tasks": {"nodes": [{"id": tasks[1].id}]}}


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ('events(types: ["task.dne"]) { nodes { type } }', "Did you mean 'task.done'"),
        ('positionAt(time: "2026-01-01T10:00:00")', "has no time zone"),
        ("task(id: 1, asOf: 99999999999) { id }", "The log runs from 0 to"),
        ('board(workspace: "nowhere", asOf: 0) { columns { count } }', "There is no Workspace"),
        (f"fleetBoard(search: {json.dumps('x' * 201)}) {{ columns {{ count }} }}", "at most 200 characters"),
        ("why(taskId: 999999) { nodes { type } }", "There is no Task 999999"),
    ],
)
def test_a_question_that_has_no_answer_is_refused_with_the_reason(service, query, message):
    with pytest.raises(Refusal, match=message):
        service.ask(f"{{ {query} }}")
