import pytest

from domain.errors import NeedsOperatorError
from domain.trackers.declarations import LABELS_FILE, TRACKER_FILE, declared_labels, declared_tracker
from tests.trackers.mirrored import set_secret
from tests.trackers.sites import GiteaSite

TABLE = "| Role | Ours |\n|---|---|\n| `ready-for-agent` | `prêt` |\n| `needs-info` | `ask` |\n| `epic` | `Saga` |\n"


def status(workspace):
    fields = "line source problem triage { readyForAgent epic wayfinderMap }"
    return workspace.service.ask(f"query($w: String!) {{ tracker(workspace: $w) {{ {fields} }} }}", w=workspace.name)


def test_the_setting_wins_over_the_declaration_which_wins_over_the_forge(workspace, repo, gitea):
    site = GiteaSite(gitea)
    assert status(workspace)["line"] == "Enable mirroring to resolve the tracker"
    workspace.set("tracker.enabled", True)
    assert status(workspace)["line"] == "No Tracker declared"
    repo.git("remote", "add", "origin", f"{gitea.url}/{site.name}.git")
    workspace.set("forge.kind", "forgejo")
    assert "harmonic secret set FORGEJO_TOKEN" in status(workspace)["problem"]
    set_secret(workspace, "FORGEJO_TOKEN", "not-the-token")
    assert status(workspace)["line"] == "Resolved: Forgejo via Code Repository"
    assert "did not accept" in workspace.service.cli("tracker", "verify", cwd=repo.path, code=1)
    set_secret(workspace, "FORGEJO_TOKEN", gitea.token)
    assert workspace.service.cli("tracker", "verify", cwd=repo.path) == "Verified as harmonic\n"

    for text, line, detail in [
        ("# Issue tracker: Trello", "Unsupported Tracker", "issue-tracker.md:1 names 'Trello'"),
        ("We use Trello.", "Tracker misconfigured", "issue-tracker.md:1: It names no tracker"),
        ("# Issue tracker: Jira\nProject: SHOP", "Tracker misconfigured", "needs tracker.jira.baseUrl"),
        ("# Issue tracker: Local Markdown\nPath: ../theirs", "Tracker misconfigured", "issue-tracker.md:2:"),
        ("# Issue tracker: Local Markdown\nPath: `todo/<feature>/`", "Resolved: Local Markdown via Detected", ":todo"),
    ]:
        repo.write(TRACKER_FILE, text)
        found = status(workspace)
        assert found["line"] == line and detail in (found["problem"] or found["source"])
    assert "no folder todo" in workspace.service.cli("tracker", "poll", cwd=repo.path, code=1)

    for key, value in {"kind": "jira", "jira.baseUrl": gitea.url, "jira.projectKey": "shop"}.items():
        workspace.set(f"tracker.{key}", value)
    assert "needs tracker.jira.email" in status(workspace)["problem"]
    workspace.set("tracker.jira.authMode", "data-center")
    set_secret(workspace, "JIRA_TOKEN", "dummy")
    assert workspace.service.cli("tracker", "status", cwd=repo.path).startswith("Resolved: Jira via Configured\n")
    workspace.set("tracker.enabled", False)


def test_triage_labels_come_from_the_workspace_then_the_repository_then_the_defaults(in_files, workspace, repo):
    workspace.set("autoRunner.enabled", False)
    repo.write(LABELS_FILE, TABLE)
    workspace.set("tracker.labels.epic", "Theme")
    assert list(status(workspace)["triage"].values()) == ["prêt", "Theme", "wayfinder:map"]
    assert [in_files.ticket(labels=[label])[1]["state"] for label in ("PRÊT", "ready-for-agent")] == ["READY", "DRAFT"]


@pytest.mark.parametrize(
    "text",
    [
        "# Issue tracker: GitLab\n\nProject: acme/shop\n",
        "\ufeff#  ISSUE  TRACKER :  gitlab \r\n\r\n- **project:** `acme/shop` (the main one)\r\n",
        "<!-- # Issue tracker: Jira -->\n## Issue Tracker — **GitLab Issues**\n"
        "```\nProject: no\n```\n**Project**: acme/shop",
    ],
)
def test_every_way_to_declare_a_tracker_means_the_same(text):
    declared = declared_tracker(text.encode())
    assert (declared.kind, declared.project.value) == ("gitlab", "acme/shop")


@pytest.mark.parametrize(
    "text",
    [
        TABLE,
        "\ufeff" + TABLE.replace("`", "").replace("\n", "  \r\n"),
        "Epic | Ours\n:-- | --\n**Ready for Agent**|prêt|Go\nEPIC | Saga\nready-for-human | —",
    ],
)
def test_every_way_to_write_the_table_of_labels_means_the_same(text):
    assert declared_labels(text.encode()) == {"ready_for_agent": "prêt", "epic": "Saga"}


@pytest.mark.parametrize("row", ["| epic | other |", "| ready-for-human | `a`, `b` |"])
def test_two_labels_for_one_role_are_refused_by_line(row):
    with pytest.raises(NeedsOperatorError, match="triage-labels.md:6: .*exactly one label"):
        declared_labels((TABLE + row).encode())
