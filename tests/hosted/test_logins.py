import pytest

from adapters.hosted.logins import Logins, github_api
from domain.errors import NeedsOperatorError
from tests.support.forge_clis import ForgeClis
from tests.support.wire import Answer, Wire, route

pytestmark = pytest.mark.anyio


class Host(Wire):
    token = "dummy-first"

    def refuse(self, request):
        if request.headers.get("authorization") != f"Bearer {self.token}":
            return Answer(401, {"message": f"Bad credentials: {request.headers.get('authorization')}"})
        return None

    @route("GET", "/api/{version}/user")
    def user(self, request, version):
        return version


@pytest.fixture
def clis(tmp_path, monkeypatch):
    return ForgeClis(tmp_path).apply(monkeypatch)


@pytest.fixture
def host(clis):
    with Host(clis.tls) as made:
        yield made


@pytest.fixture
async def logins():
    made = Logins()
    yield made
    await made.close()


@pytest.mark.parametrize(("kind", "version"), [("github", "v3"), ("gitlab", "v4")])
async def test_the_machines_login_is_used_and_asked_for_again_when_it_expires(clis, host, logins, kind, version):
    sign_in, client = getattr(clis, f"sign_in_to_{kind}"), getattr(logins, kind)(host.host)
    with pytest.raises(NeedsOperatorError, match=f"not signed in.*auth login --hostname {host.host}"):
        await client.get("user", str)
    assert not host.requests

    sign_in(host.host, "dummy-first")
    assert await client.get("user", str) == version

    host.token = "dummy-second"
    with pytest.raises(NeedsOperatorError, match="did not accept the login.*auth login") as refused:
        await client.get("user", str)
    assert "dummy" not in str(refused.value)

    sign_in(host.host, "dummy-second")
    assert await client.get("user", str) == version


async def test_glabs_own_protocol_and_api_host_are_honoured(clis, logins):
    with Host() as plain:
        clis.sign_in_to_gitlab("127.0.0.1", plain.token, "http", api_host=plain.host)
        assert await logins.gitlab("127.0.0.1").get("user", str) == "v4"


async def test_an_untrusted_certificate_gets_no_token(clis, host, logins, monkeypatch):
    clis.sign_in_to_github(host.host, host.token)
    monkeypatch.delenv("SSL_CERT_FILE")
    with pytest.raises(NeedsOperatorError, match="certificate.*SSL_CERT_FILE"):
        await logins.github(host.host).get("user", str)
    assert not host.requests


async def test_a_missing_program_is_named(host, logins, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path / "nothing"))
    with pytest.raises(NeedsOperatorError, match="gh is not on Harmonic's PATH"):
        await logins.github(host.host).get("user", str)


def test_each_kind_of_github_host_has_its_api_where_gh_looks():
    assert github_api("github.com") == "https://api.github.com"
    assert github_api("acme.ghe.com") == "https://api.acme.ghe.com"
    assert github_api("git.example") == "https://git.example/api/v3"
