"""From a labelled issue to a merged pull request and an Export."""

from tests.forges.sites import Origin, opened
from tests.support.exports import export_to, exports_of, latest, unpack
from tests.support.waiting import eventually
from tests.trackers.contract import READY
from tests.trackers.mirrored import FINISH, Mirrored
from tests.trackers.sites import FolderSite, GiteaSite


def test_an_issue_on_gitea_is_closed_and_exported_once_its_pull_request_merges(gitea, workspace, repo, tmp_path):
    site, folder = GiteaSite(gitea), export_to(workspace, tmp_path / "exports")
    Origin(repo, tmp_path, gitea.remote(site.name))
    mirrored = Mirrored(workspace, site)
    untouched, bystander = mirrored.ticket(labels=())
    ref, task = mirrored.ticket("commit('new.txt', 'x')")
    opened(task, 3)
    link = f"{gitea.url}/{site.name}/issues/{ref}"
    assert link in site.api("GET", "/pulls/3")["body"] and site.state(ref) == "open"
    site.close(untouched)
    mirrored.poll()
    bystander.ends()

    eventually(lambda: site.api("GET", "/pulls/3")["mergeable"])
    assert task.send("mergePullRequest")["state"] == "DONE"
    eventually(lambda: site.state(ref) == "closed")
    name = latest(task)["name"]
    assert name.startswith(f"{task.id}-{ref}-done-") and exports_of(bystander) == []
    assert f"- Issue: <{link}>" in unpack(folder / name)["README.md"].decode()


def test_tickets_in_files_can_have_their_code_on_github_and_closing_one_is_pushed(github, workspace, repo):
    workspace.set("forge.syncBase", True)
    script = workspace.service.script("commit('new.txt', 'x')" + FINISH)
    repo.commit({".scratch/01-new.md": f"# {script}\n\n**Status:** {READY}\n"})
    repo.git("push", "-q", "origin", "main")
    task = Mirrored(workspace, FolderSite(repo)).task("01")
    opened(task)
    github.merge(1)
    eventually(lambda: "**Status:** done" in github.origin.at("main").read(".scratch/01-new.md"), lambda: task.story)
    assert github.origin.branches == {"main": repo.head}
