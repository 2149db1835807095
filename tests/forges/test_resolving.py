import pytest

from tests.support.exports import set_secret
from tests.support.service import Refusal


def found(workspace):
    query = "query($w: String!) { codeRepository(workspace: $w) { detected kind url tokenSecret offersSecret } }"
    return tuple(workspace.service.ask(query, w=workspace.name).values())


def verify(workspace):
    try:
        return workspace.service.ask("mutation($w: String!) { verifyRepository(workspace: $w) }", w=workspace.name)
    except Refusal as refusal:
        return str(refusal)


def test_the_forge_is_detected_from_origin_and_can_be_overridden(workspace, repo):
    repo.git("remote", "add", "origin", "https://me:s3cret@gitlab.invalid/a/b/c.git")
    assert found(workspace) == ("gitlab", "gitlab", "https://gitlab.invalid/a/b/c", None, False)
    workspace.set("forge.kind", "forgejo")
    assert found(workspace) == ("gitlab", "forgejo", "https://gitlab.invalid/a/b/c", "FORGEJO_TOKEN", True)
    with pytest.raises(Refusal, match="no password") as refusal:
        workspace.set("forge.url", "https://me:s3cret@gitlab.invalid/a/b")
    assert "s3cret" not in str(refusal.value)


def test_verifying_names_each_thing_that_is_missing(workspace, repo):
    assert "git remote add origin" in verify(workspace)
    repo.git("remote", "add", "origin", str(repo.path / "nowhere"))
    assert "Set forge.kind" in verify(workspace)
    workspace.set("forge.kind", "github")
    assert "Set forge.url" in verify(workspace)
    workspace.set("forge.kind", "git")
    assert "git ls-remote failed" in verify(workspace)
    repo.git("remote", "set-url", "origin", str(repo.path))
    assert "Reachable with git" in verify(workspace)


@pytest.mark.parametrize("name", ["github", "gitlab"])
def test_an_account_that_can_only_read_fails_verification(name, request, workspace):
    request.getfixturevalue(name).writable = False
    assert "can only read" in verify(workspace)


def test_forgejo_uses_the_secret_of_a_tracker_on_the_same_host_and_no_other(forgejo, workspace, repo):
    gitea = forgejo.gitea
    workspace.set("tracker.kind", "forgejo")
    workspace.set("tracker.forgejo.tokenSecret", "ISSUES")
    workspace.set("tracker.forgejo.baseUrl", "https://elsewhere.invalid")
    assert found(workspace)[3:] == ("FORGEJO_TOKEN", True) and "Reachable on Forgejo" in verify(workspace)
    workspace.set("tracker.forgejo.baseUrl", f"{gitea.url}/")
    assert "harmonic secret set ISSUES" in verify(workspace)
    for token, said in [
        ("wrong", "did not accept"),
        (gitea.tokens["outsider"], "only read"),
        (gitea.token, "Reachable"),
    ]:
        set_secret(workspace.service, "ISSUES", token, workspace.name)
        assert said in verify(workspace)
    repo.git("remote", "set-url", "origin", f"git@127.0.0.1:{forgejo.name}.git")
    assert found(workspace) == ("forgejo", "forgejo", f"{gitea.url}/{forgejo.name}", "ISSUES", False)
