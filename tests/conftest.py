import os

import pytest
from hypothesis import settings

from tests.support.repo import Repo
from tests.support.service import Service

settings.register_profile("seeded", derandomize=True, database=None, deadline=None)
settings.load_profile("seeded")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.skipped and os.environ.get("TESTS_MUST_RUN"):
        report.outcome = "failed"
        report.longrepr = f"Skipped, where every test must run: {report.longrepr}"
    service = getattr(item, "funcargs", {}).get("service")
    if report.failed and service:
        report.sections.append(("the service's log", service.log.read_text()[-5000:]))
    return report


@pytest.fixture(scope="session", autouse=True)
def scratch_home(tmp_path_factory):
    """Nothing of the developer's is read: not their git configuration, their Harmonic or their agents' logins."""
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith(("HARMONIC_", "HARNESS_", "GIT_", "XDG_")) or name.endswith(("_KEY", "_TOKEN")):
                patch.delenv(name)
        patch.setenv("HOME", str(tmp_path_factory.mktemp("home")))
        patch.setenv("GIT_CONFIG_NOSYSTEM", "1")
        yield


@pytest.fixture(scope="session")
def service(scratch_home, tmp_path_factory):
    """Shared by the tests that keep to a Workspace of their own."""
    shared = Service(tmp_path_factory.mktemp("shared")).start().with_scripted_agent()
    shared.set("limits.machine", 100)
    yield shared
    shared.stop()


@pytest.fixture
def new_service(tmp_path):
    """Makes services for a test that restarts them, or changes what is global. They are not started."""
    made = []

    def make(*options, **more):
        made.append(Service(tmp_path / f"service-{len(made)}", *options, **more))
        return made[-1]

    yield make
    for one in made:
        one.stop()
        one.cli("stop")


@pytest.fixture
def own_service(new_service):
    return new_service().start().with_scripted_agent()


@pytest.fixture
def repo(tmp_path):
    return Repo.create(tmp_path / "my repo")


@pytest.fixture
def workspace(service, repo):
    return service.workspace(repo)


@pytest.fixture
def gate(service):
    made = service.gate()
    yield made
    made.open()
