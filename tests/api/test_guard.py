"""Who gets in, and that a refused request changes nothing."""

import stat

import httpx
import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus

from tests.support.sockets import socket

ELSEWHERE = "elsewhere.invalid"


@pytest.fixture
def stranger(service):
    with httpx.Client(base_url=service.url, trust_env=False) as client:
        yield client


@pytest.fixture
def browser(service, stranger):
    assert stranger.get(service.ask("mutation { createSignInLink }")).status_code == 303
    return stranger


@pytest.fixture
def write(workspace):
    mutation = f'createTask(input: {{workspace: "{workspace.name}", prompt: "p", draft: true}}) {{ id }}'
    return {"query": f"mutation {{ {mutation} }}"}


def written(workspace):
    return len(workspace.service.ask(f'{{ tasks(workspace: "{workspace.name}") {{ nodes {{ id }} }} }}')["nodes"])


def refusal(response):
    return response.status_code, response.json()["errors"][0]["extensions"]["code"]


def cookie_of(browser):
    return "; ".join(f"{name}={value}" for name, value in browser.cookies.items())


def test_a_foreign_host_or_origin_is_refused_even_with_the_token(service, workspace, write):
    for headers in (
        {"Host": ELSEWHERE},
        {"Host": f"127.0.0.1.{ELSEWHERE}"},
        {"Host": ELSEWHERE, "Origin": f"http://{ELSEWHERE}"},
        {"Origin": f"https://{ELSEWHERE}"},
        {"Origin": "http://127.0.0.1"},
        {"Origin": "null"},
    ):
        assert refusal(service.http.post("/graphql", json=write, headers=headers)) == (403, "FORBIDDEN"), headers
    assert written(workspace) == 0
    service.http.post("/graphql", json=write, headers={"Origin": service.url})
    assert written(workspace) == 1


def test_without_the_right_token_only_the_health_check_answers(service, stranger, workspace, write):
    for authorization in ("", "Bearer", "Bearer wrong", f"Basic {service.token}", f"Bearer {service.token[:-1]}"):
        answer = stranger.post("/graphql", json=write, headers={"Authorization": authorization})
        assert refusal(answer) == (401, "UNAUTHENTICATED")
    assert written(workspace) == 0
    assert {stranger.get(path).status_code for path in ("/events", "/session", "/mcp", "/tasks/1/diff")} == {401}
    assert stranger.get("/healthz").status_code == 200


def test_the_data_directory_and_the_token_are_their_owners_alone(service):
    modes = [stat.S_IMODE(path.stat().st_mode) for path in (service.data_dir, service.data_dir / "operator.token")]
    assert modes == [0o700, 0o600]


def test_a_cookie_writes_only_with_its_csrf_proof(browser, workspace, write):
    for headers in ({}, {"X-CSRF-Token": "guess"}):
        assert refusal(browser.post("/graphql", json=write, headers=headers)) == (403, "FORBIDDEN")
    assert browser.get("/graphql", params=write).is_client_error
    assert browser.get("/graphql", params=write, headers={"Accept": "text/event-stream"}).text.count('"id"') == 0
    assert written(workspace) == 0
    browser.post("/graphql", json=write, headers={"X-CSRF-Token": browser.get("/session").json()["csrfToken"]})
    assert written(workspace) == 1


def test_the_link_of_harmonic_open_signs_in_once(service, stranger):
    link = service.json("open")["url"]
    assert service.token not in link
    assert "httponly" in stranger.get(link).headers["set-cookie"].lower()
    assert stranger.get("/session").json()["actor"] == "operator"
    stranger.cookies.clear()
    assert stranger.get(link).status_code == 401
    assert stranger.get("/session").status_code == 401


def test_a_cookie_that_was_altered_is_worth_nothing(browser):
    altered = cookie_of(browser).replace("=", "=x", 1)
    browser.cookies.clear()
    assert browser.get("/session", headers={"Cookie": altered}).status_code == 401


def test_a_websocket_signs_in_by_header_by_connection_init_or_by_cookie(service, browser):
    bearer = {"Authorization": f"Bearer {service.token}"}
    for headers, payload in ((bearer, {}), ({}, bearer), ({"Cookie": cookie_of(browser), "Origin": service.url}, {})):
        with socket(service, **headers) as opened:
            assert opened.init(**payload).ask("{ position }")["payload"]["data"]["position"] > 0


def test_any_other_websocket_is_closed_with_no_effect(service, browser, workspace, write):
    for headers, payload in (({}, {}), ({}, {"Authorization": "Bearer wrong"}), ({"Cookie": cookie_of(browser)}, {})):
        with socket(service, **headers) as opened, pytest.raises(ConnectionClosed, match="4403"):
            opened.init(**payload)
    with socket(service) as opened, pytest.raises(ConnectionClosed, match="4401"):
        opened.ask(write["query"])
    foreign = {"Cookie": cookie_of(browser), "Origin": f"http://{ELSEWHERE}"}
    with pytest.raises(InvalidStatus, match="403"), socket(service, **foreign):
        pass
    assert written(workspace) == 0


@pytest.mark.parametrize("framed", [lambda body: body, lambda body: iter([body])], ids=["with a length", "chunked"])
def test_a_body_past_the_limit_is_refused(service, framed):
    body = b'{"query": "{ position }"}' + b" " * (4 << 20)
    answer = service.http.post("/graphql", content=framed(body), headers={"Content-Type": "application/json"})
    assert answer.status_code == 413
