from hashlib import sha256

import pytest
from websockets.exceptions import ConnectionClosed

from tests.support.callers import client, code_of, new_key, whole_log
from tests.support.sockets import socket


def drafting(workspace):
    return f'mutation {{ createTask(input: {{workspace: "{workspace.name}", prompt: "x", draft: true}}) {{ id }} }}'


def revoke(service, key):
    service.ask("mutation($n: String!) { revokeKey(name: $n) { name } }", n=key["name"])


def test_a_key_is_shown_once_acts_under_its_name_and_ends_when_revoked(service, workspace):
    secret = service.cli("key", "add", "deploy").strip()
    service.cli("task", "add", "Hello", "--draft", "-w", workspace.name, env={"HARMONIC_TOKEN": secret})

    assert "deploy" in (listed := service.cli("key", "list")) and secret not in listed
    assert '"actor":"key:deploy"' in (log := whole_log(service))
    assert secret not in log and sha256(secret.encode()).hexdigest() not in log
    assert "already" in service.cli("key", "add", "deploy", code=1)
    assert "Did you mean 'deploy'" in service.cli("key", "revoke", "depoy", code=1)

    service.cli("key", "revoke", "deploy")
    service.ask('mutation { addKey(name: "deploy") { name } }')
    assert client(service, secret).get("/session").status_code == 401


def test_a_request_for_a_key_that_is_sent_again_does_not_show_it_again(service):
    query = 'mutation { addKey(name: "once", idempotencyKey: "k") { secret } }'
    first, second = service.ask(query), service.ask(query)

    assert second == {"secret": None}
    assert client(service, first["secret"]).get("/session").json()["actor"] == "key:once"


def test_a_read_only_key_reads_and_can_write_by_no_transport(service, workspace):
    secret, mutation = new_key(service, read_only=True)["secret"], drafting(workspace)
    reader = client(service, secret)
    disguised = {"query": f"query a {{ position }} {mutation.replace('mutation', 'mutation b')}", "operationName": "b"}

    assert reader.post("/graphql", json={"query": "{ position }"}).json()["data"]["position"] > 0
    assert code_of(reader.post("/graphql", json={"query": mutation})) == "FORBIDDEN"
    assert code_of(reader.post("/graphql", json=disguised)) == "FORBIDDEN"
    assert "FORBIDDEN" in reader.post("/graphql", json=disguised, headers={"Accept": "text/event-stream"}).text
    assert reader.get("/graphql", params={"query": mutation}).status_code == 400
    assert reader.post("/any/other/route").status_code == 403
    with socket(service) as opened:
        assert "FORBIDDEN" in str(opened.init(Authorization=f"Bearer {secret}").ask(mutation))
    assert service.ask(f'{{ tasks(workspace: "{workspace.name}") {{ nodes {{ id }} }} }}') == {"nodes": []}


@pytest.mark.parametrize(
    "field",
    [
        'addKey(name: "more") { name }',
        'revokeKey(name: "other") { name }',
        'setPassword(password: "a long password")',
        "clearPassword",
        "innocent: createSignInLink",
    ],
)
def test_a_key_cannot_change_who_has_access(service, field):
    answer = client(service, new_key(service)["secret"]).post("/graphql", json={"query": f"mutation {{ {field} }}"})
    assert code_of(answer) == "FORBIDDEN"


def test_revoking_a_key_ends_its_streams_and_nobody_elses(service):
    key, subscription = new_key(service), "subscription { events { type } }"
    caller, sse = client(service, key["secret"]), {"Accept": "text/event-stream"}
    with (
        caller.stream("GET", "/events") as events,
        caller.stream("POST", "/graphql", json={"query": subscription}, headers=sse) as subscribed,
        socket(service) as opened,
        socket(service) as operators,
    ):
        operators.init(Authorization=f"Bearer {service.token}")
        opened.init(Authorization=f"Bearer {key['secret']}").send("subscribe", id="1", payload={"query": subscription})
        revoke(service, key)
        service.ask('mutation { addKey(name: "afterwards") { name } }')

        assert b"afterwards" not in events.read()
        assert b"key.added" not in subscribed.read()
        with pytest.raises(ConnectionClosed) as closed:
            while True:
                assert "key.added" not in str(opened.receive())
        assert closed.value.rcvd.code == 4403
        assert operators.ask("{ position }")["payload"]["data"]["position"]
    assert "api/guard.py" not in service.log.read_text()
