from contextlib import contextmanager

import pytest

from tests.forges.fake_github import FakeGitHub
from tests.forges.fake_gitlab import FakeGitLab
from tests.forges.sites import OnGitea, Origin
from tests.support.forge_clis import ForgeClis
from tests.support.gitea import gitea  # noqa: F401
from tests.support.service import Service


@pytest.fixture(scope="package")
def clis(tmp_path_factory):
    return ForgeClis(tmp_path_factory.mktemp("clis"))


@pytest.fixture(scope="package")
def service(scratch_home, clis, tmp_path_factory):
    """One that has gh and glab. No test here looks at what is global, so one may restart it."""
    signed_in = Service(tmp_path_factory.mktemp("forges"), env=clis.env).start().with_scripted_agent()
    signed_in.set("limits.machine", 100)
    yield signed_in
    signed_in.stop()


@pytest.fixture
def workspace(service, repo):
    made = service.workspace(repo)
    made.set("merge.fate", "pull-request")
    made.set("forge.pollSeconds", 1)
    made.set("attempts.max", 5)
    yield made
    if service.process:  # A proposed Task would go on asking a forge that is gone.
        made.set("forge.pollSeconds", 3600)


@pytest.fixture
def origin(repo, tmp_path):
    return Origin(repo, tmp_path)


@contextmanager
def _connected(fake, sign_in, origin, workspace):
    with fake.serve(origin):
        sign_in(fake.host, fake.TOKEN)
        fake.connect(workspace)
        yield fake


@pytest.fixture
def github(clis, origin, workspace):
    with _connected(FakeGitHub(clis.tls), clis.sign_in_to_github, origin, workspace) as fake:
        yield fake


@pytest.fixture
def gitlab(clis, origin, workspace):
    with _connected(FakeGitLab(clis.tls), clis.sign_in_to_gitlab, origin, workspace) as fake:
        yield fake


@pytest.fixture
def forgejo(gitea, repo, tmp_path, workspace):  # noqa: F811
    site = OnGitea(gitea, repo, tmp_path)
    site.connect(workspace)
    return site


@pytest.fixture(params=["forgejo", "github", "gitlab"])
def site(request):
    return request.getfixturevalue(request.param)
