"""From a label on GitHub, GitLab or Jira to a merge and a closed issue, through the running service."""

from contextlib import ExitStack

from tests.support.forge_clis import ForgeClis
from tests.support.repo import Repo
from tests.support.waiting import eventually
from tests.trackers.contract import READY
from tests.trackers.fake_github import FakeGitHub
from tests.trackers.fake_gitlab import FakeGitLab
from tests.trackers.fake_jira import FakeJira
from tests.trackers.hosted_site import TOKEN
from tests.trackers.mirrored import FINISH, set_secret


def test_a_labelled_issue_is_merged_and_closed_though_the_first_close_fails(new_service, tmp_path):
    clis = ForgeClis(tmp_path / "logins")
    service = new_service(env=clis.env).start().with_scripted_agent()
    sites = {"github": FakeGitHub(clis, None), "gitlab": FakeGitLab(clis, None), "jira": FakeJira(cloud=True)}
    repos = {}
    with ExitStack() as stack:
        for kind, site in sites.items():
            stack.enter_context(site)
            site.create(str(service.script("commit('new', '1')" + FINISH)), labels=[READY])
            site.fail("PATCH|POST .*/transitions" if kind != "gitlab" else site.comment_post, 502, times=1, after=True)
            repo = repos[kind] = Repo.create(tmp_path / kind)
            workspace = service.workspace(repo)
            if kind == "jira":
                workspace.set("tracker.jira.baseUrl", f"{site.url}/jira")
                workspace.set("tracker.jira.email", "bot@example.com")
                workspace.set("tracker.jira.projectKey", "SHOP")
                set_secret(workspace, "JIRA_TOKEN", TOKEN)
            else:
                repo.git("remote", "add", "origin", f"{site.url}/acme/{'web/' * (kind == 'gitlab')}shop.git")
            workspace.set("tracker.kind", kind)
            workspace.set("tracker.enabled", True)

        for kind, site in sites.items():
            ticket = site.at(1)
            eventually(lambda ticket=ticket: "done" in (ticket.state, ticket.status.lower()), f"the close on {kind}")
            eventually(lambda site=site: not site.claimed(1), f"the release on {kind}")
            (comment,) = site.comments(1)
            assert repos[kind].head in comment
            assert repos[kind].read("new") == "1"
    assert TOKEN not in service.log.read_text()
