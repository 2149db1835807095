from concurrent.futures import ThreadPoolExecutor

import pytest

from domain.access.throttle import GUESSES, Throttle, ThrottledError
from tests.support.callers import client, code_of, new_key, whole_log

PASSWORD = "café au lait & more"


def set_password(service, password=PASSWORD):
    service.ask("mutation($p: String!) { setPassword(password: $p) }", p=password)


def signed_in(service):
    browser = client(service)
    browser.post("/sign-in", json={"password": PASSWORD}).raise_for_status()
    browser.headers["x-csrf-token"] = browser.get("/session").json()["csrfToken"]
    return browser


@pytest.fixture
def locked(service):
    set_password(service)
    yield service
    service.ask("mutation { clearPassword }")


def test_a_browser_that_is_not_signed_in_is_sent_to_the_sign_in_page_and_a_program_is_refused(service):
    stranger, page = client(service), {"Accept": "text/html,*/*"}

    assert stranger.get("/", headers=page).headers["location"] == "/login"
    assert (
        stranger.get("/tasks/1?tab=diff", headers=page).headers["location"] == "/login?next=%2Ftasks%2F1%3Ftab%3Ddiff"
    )
    assert stranger.get("/").status_code == 401
    assert stranger.get("/login", headers=page).status_code not in (303, 401)
    assert stranger.get("/static/no-such-file.css").status_code == 404


def test_with_no_password_nothing_signs_in(service):
    assert "no password" in client(service).post("/sign-in", json={"password": ""}).text
    assert client(service).post("/sign-in", data={"password": ""}).headers["location"] == "/login?error=unset"
    assert code_of(client(service).post("/sign-in", content=b"\xff{")) == "INVALID"


def test_a_password_piped_to_the_cli_signs_in_by_form_however_its_accents_are_spelt(locked):
    assert "8 to" in locked.cli("password", "set", stdin="short\n", code=1)
    locked.cli("password", "set", stdin="\ufeffcafe\u0301 noir, merci\r\n")
    browser = client(locked)

    wrong = browser.post("/sign-in", data={"password": PASSWORD, "next": "/inbox"})
    assert wrong.headers["location"] == "/login?next=%2Finbox&error=wrong" and not browser.cookies
    right = browser.post("/sign-in", data={"password": "café noir, merci", "next": "/inbox"})
    assert right.headers["location"] == "/inbox" and "HttpOnly" in right.headers["set-cookie"]
    assert browser.get("/session").json()["actor"] == "operator"
    assert "merci" not in (log := whole_log(locked)) and "scrypt" not in log

    locked.cli("password", "clear")
    assert browser.get("/session").status_code == 401


def test_signing_in_never_leads_to_another_site(locked):
    for page in ("//other.invalid", "/\\other.invalid", "/\t/other.invalid", "https://other.invalid"):
        assert client(locked).post("/sign-in", data={"password": PASSWORD, "next": page}).headers["location"] == "/"


def test_guesses_are_throttled_even_when_they_come_at_once(locked):
    with ThreadPoolExecutor(12) as pool:
        answers = list(pool.map(lambda n: client(locked).post("/sign-in", json={"password": f"no {n}"}), range(12)))

    assert sorted(answer.status_code for answer in answers) == [401] * GUESSES + [429] * (12 - GUESSES)
    right = client(locked).post("/sign-in", json={"password": PASSWORD})
    assert code_of(right) == "THROTTLED" and 0 < int(right.headers["retry-after"]) <= 60
    assert client(locked).get(locked.ask("mutation { createSignInLink }")).status_code == 303


def test_the_throttle_lets_guesses_through_again_a_minute_later():
    throttle = Throttle()
    for second in range(GUESSES):
        throttle.admit(second)
    with pytest.raises(ThrottledError, match="Wait 1 second,"):
        throttle.admit(59.5)
    throttle.admit(60)


def test_changing_the_password_signs_every_browser_out_and_ends_its_streams(locked):
    changer, other = signed_in(locked), signed_in(locked)
    with other.stream("GET", "/events") as events:
        answer = changer.post("/graphql", json={"query": 'mutation { setPassword(password: "something else") }'})
        events.read()

    assert answer.json() == {"data": {"setPassword": True}}
    assert other.get("/session").status_code == changer.get("/session").status_code == 401


def test_keys_the_password_and_signing_out_outlast_a_restart(new_service):
    service = new_service().start()
    set_password(service)
    kept, revoked = new_key(service), new_key(service)
    service.cli("key", "revoke", revoked["name"])
    stays, leaves = signed_in(service), signed_in(service)
    cookies = [next(iter(browser.cookies.values())) for browser in (stays, leaves)]
    leaves.post("/sign-out").raise_for_status()
    assert not leaves.cookies

    service.restart("kill")

    name = f"harmonic_{service.url.rpartition(':')[2]}"
    answers = [client(service).get("/session", headers={"Cookie": f"{name}={cookie}"}) for cookie in cookies]
    answers += [client(service, key["secret"]).get("/session") for key in (kept, revoked)]
    assert [answer.status_code for answer in answers] == [200, 401, 200, 401]
    assert signed_in(service).get("/session").status_code == 200
