import pytest

from tests.support.gitea import gitea  # noqa: F401
from tests.trackers.mirrored import Mirrored
from tests.trackers.proxy import Proxy
from tests.trackers.sites import FolderSite, GiteaSite


@pytest.fixture
def on_gitea(workspace, gitea):  # noqa: F811
    yield Mirrored(workspace, GiteaSite(gitea))
    workspace.set("tracker.enabled", False)


@pytest.fixture
def in_files(workspace, repo):
    yield Mirrored(workspace, FolderSite(repo))
    workspace.set("tracker.enabled", False)


@pytest.fixture
def proxy(gitea):  # noqa: F811
    made = Proxy(gitea.url)
    yield made
    made.stop()
