"""What every GraphQL client relies on: paging, error codes, idempotency keys and reading its own writes."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.service import Refusal

CREATE = """mutation($w: String!, $prompt: String!, $key: String) {
    createTask(input: {workspace: $w, prompt: $prompt, draft: true}, idempotencyKey: $key) { id }
}"""
BOARD = """query($w: String!, $first: Int, $after: String) { board(workspace: $w) { columns {
    state count tasks(first: $first, after: $after) { nodes { id title } pageInfo { hasNextPage endCursor } }
} } }"""


def create(workspace, prompt="A draft", key=None):
    return workspace.service.ask(CREATE, w=workspace.name, prompt=prompt, key=key)["id"]


def drafts(workspace, **page):
    columns = workspace.service.ask(BOARD, w=workspace.name, **page)["columns"]
    return next(column for column in columns if column["state"] == "DRAFT")


def ids(column):
    return [node["id"] for node in column["tasks"]["nodes"]]


def code_of(service, query, **variables):
    with pytest.raises(Refusal) as refused:
        service.ask(query, **variables)
    return refused.value.code


def test_a_column_pages_without_gaps_while_tasks_come_and_go(service, workspace):
    made = [create(workspace) for _ in range(5)]
    first = drafts(workspace, first=2)
    assert (first["count"], ids(first), first["tasks"]["pageInfo"]["hasNextPage"]) == (5, made[:2], True)
    service.ask(f"mutation {{ deleteTask(id: {made[1]}) {{ id }} }}")
    made.append(create(workspace))
    rest = drafts(workspace, first=4, after=first["tasks"]["pageInfo"]["endCursor"])
    assert (rest["count"], ids(rest), rest["tasks"]["pageInfo"]["hasNextPage"]) == (5, made[2:], False)


def test_each_kind_of_refusal_has_its_code_and_writes_nothing(service, workspace):
    task, name = create(workspace), workspace.name
    new = f'mutation {{ createTask(input: {{workspace: "{name}", %s}}) {{ id }} }}'
    expected = {
        "{ position": "INVALID",
        "{ postion }": "INVALID",
        '{ task(id: "one") { id } }': "INVALID",
        "query($id: Int!) { task(id: $id) { id } }": "INVALID",
        "{ tasks(first: 100000) { nodes { id } } }": "INVALID",
        '{ tasks(after: "x") { nodes { id } } }': "INVALID",
        new % 'promt: "p"': "INVALID",
        new % 'prompt: " "': "INVALID",
        new % 'prompt: "p", priority: URGENT': "INVALID",
        new % 'prompt: "p", harness: "nobody"': "NOT_FOUND",
        new % 'prompt: "p", blockers: [999999]': "NOT_FOUND",
        '{ board(workspace: "nowhere") { columns { count } } }': "NOT_FOUND",
        '{ setting(key: "attempts.mx") { key } }': "NOT_FOUND",
        "mutation { queueTask(id: 999999) { id } }": "NOT_FOUND",
        f"mutation {{ retryTask(id: {task}) {{ id }} }}": "REFUSED",
        f"mutation {{ editTask(id: {task}, input: {{blockers: [{task}]}}) {{ id }} }}": "REFUSED",
    }
    for _ in ("parsed now", "from the cache"):
        assert {query: code_of(service, query) for query in expected} == expected
    assert len(service.ask(f'{{ tasks(workspace: "{name}") {{ nodes {{ id }} }} }}')["nodes"]) == 1


@pytest.mark.parametrize("text", ["a\0b", "half \ud83d", "x" * 200_001], ids=["NUL", "surrogate", "too long"])
def test_text_that_cannot_be_kept_is_invalid(service, workspace, text):
    assert code_of(service, CREATE, w=workspace.name, prompt=text) == "INVALID"


@pytest.mark.parametrize("body", [b"", b"{", b"[]", b"7", b"{}", b'{"query": 1}', b"\xff"])
def test_a_body_that_is_no_request_is_the_clients_mistake(service, body):
    assert service.http.post("/graphql", content=body, headers={"Content-Type": "application/json"}).status_code == 400


def test_one_key_sent_by_several_clients_at_once_makes_one_task(workspace):
    with ThreadPoolExecutor(6) as clients:
        answers = set(clients.map(lambda _: create(workspace, key=workspace.name), range(6)))
    assert list(answers) == ids(drafts(workspace))


def test_a_key_reused_for_another_request_is_refused(service, workspace):
    task = create(workspace, key=workspace.name)
    assert code_of(service, CREATE, w=workspace.name, prompt="Another", key=workspace.name) == "REFUSED"
    cancel = f'mutation {{ cancelTask(id: {task}, idempotencyKey: "{workspace.name}") {{ id }} }}'
    assert code_of(service, cancel) == "REFUSED"
    assert ids(drafts(workspace)) == [task]


def test_a_refused_request_does_not_spend_its_key(service, workspace):
    assert code_of(service, CREATE, w=workspace.name, prompt="", key=workspace.name) == "INVALID"
    assert [create(workspace, key=workspace.name)] == ids(drafts(workspace))


def test_a_key_outlasts_a_crash(own_service, repo):
    workspace = own_service.workspace(repo)
    task = create(workspace, key="once")
    own_service.restart("kill")
    assert create(workspace, key="once") == task
    assert create(workspace) == task + 1


def test_every_client_reads_its_own_write_at_once(workspace):
    def write_then_read(number):
        task = create(workspace, f"Draft {number}")
        return {"id": task, "title": f"Draft {number}"} in drafts(workspace, first=100)["tasks"]["nodes"]

    with ThreadPoolExecutor(4) as clients:
        assert all(clients.map(write_then_read, range(40)))
