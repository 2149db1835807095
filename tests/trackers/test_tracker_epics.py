import pytest

from tests.support.waiting import eventually
from tests.trackers.mirrored import Mirrored
from tests.trackers.sites import GiteaSite


@pytest.mark.parametrize("milestones", [False, True])
def test_an_epic_with_dependent_members_goes_from_issues_to_one_merge(workspace, repo, gitea, milestones):
    site = GiteaSite(gitea, milestones)
    mirrored = Mirrored(workspace, site)
    workspace.check("test -f one")
    second = mirrored.write("commit('two', open('one').read())")
    first = mirrored.write("commit('one', '1')")
    site.block(second, by=first)
    epic, *members = site.group("Checkout", [first, second])
    for ref in [] if milestones else members:
        site.block(epic, by=ref)
    mirrored.poll()
    task = mirrored.task(epic)
    assert task.ends()["verified"]
    eventually(lambda: task.told("Closed issue"), lambda: task.story)
    assert (repo.merges(), repo.read("two"), repo.branches) == ([f"Merge Epic {task.id}: Checkout"], "1", ["main"])
    eventually(lambda: all(mirrored.task(ref).told("Closed issue") for ref in members), "the Members' issues")
    assert site.api("GET", "/issues?state=open") == site.api("GET", "/milestones?state=open") == []
    assert [len(site.comments(ref)) for ref in members] == [1, 1] and mirrored.changes_nothing()


def test_an_outsider_waits_for_the_whole_epic_even_once_its_blocker_is_closed(on_gitea, gate):
    epic = on_gitea.site.create("Checkout")
    first = on_gitea.write("commit('one', '1')", body=f"Part of #{epic}")
    on_gitea.write(f"commit('two', '2'); {gate}", body=f"Part of #{epic}")
    _, outsider = on_gitea.ticket("commit('three', open('one').read())", body=f"Blocked by #{first}")
    eventually(lambda: on_gitea.task(first).told("Closed issue"), "the first Member")
    gate.reached()
    on_gitea.poll()
    assert f"Blocked by #{on_gitea.ids[epic]} " in outsider["waitingOn"]
    gate.open()
    outsider.ends()


@pytest.mark.parametrize("done", [True, False])
def test_an_epic_closed_with_its_last_member_lands_unless_it_is_not_planned(on_gitea, repo, gate, done):
    epic = on_gitea.site.create("Checkout")
    _, member = on_gitea.ticket(f"commit('one', '1'); {gate}", body=f"Part of #{epic}")
    gate.reached()
    on_gitea.site.label(epic, "shipped" if done else "wontfix")
    on_gitea.site.close(epic)
    on_gitea.poll()
    gate.open()
    if done:
        member.ends()
        on_gitea.task(epic).ends()
        eventually(lambda: on_gitea.task(epic).told("Closed issue"), "the Epic's issue")
    assert (repo.has("one"), on_gitea.task(epic)["state"]) == (done, "DONE" if done else "CANCELLED")


def test_a_features_spec_is_its_tickets_epic(in_files, repo):
    refs = [in_files.write("commit('one', '1')"), in_files.write("commit('two', open('one').read())")]
    in_files.site.block(refs[1], by=refs[0])
    epic, *members = in_files.site.group("Checkout", refs)
    repo.git("add", ".scratch")
    repo.git("commit", "-qm", "Plan the checkout")
    in_files.poll()
    tasks = [in_files.task(ref) for ref in (*members, epic)]
    eventually(lambda: all(task.told("Closed issue") for task in tasks), lambda: [task.story for task in tasks])
    assert (len(repo.merges()), repo.read("two"), repo.status) == (1, "1", [])
    assert repo.read(".scratch/checkout/spec.md") == "# Checkout\n**Status:** done\n" and in_files.changes_nothing()


def test_a_wayfinder_maps_research_leaves_its_branch_and_the_rest_is_for_people(on_gitea, repo):
    site, before = on_gitea.site, repo.head
    chart = site.create("Where to go", labels=["wayfinder:map"])
    talk = on_gitea.write(labels=["wayfinder:grilling", "ready-for-agent"], body=f"Part of #{chart}")
    ref, research = on_gitea.ticket("commit('notes', '1')", labels=["wayfinder:research"], body=f"Part of #{chart}")
    branch = research.ends()["branch"]
    eventually(lambda: research.told("Released issue"), lambda: research.story)
    assert (repo.head, sorted(repo.branches), branch in site.comments(ref)[0]) == (before, [branch, "main"], True)
    assert "planning ticket for a person" in on_gitea.task(talk)["waitingOn"]
    site.close(talk)
    on_gitea.poll()
    on_gitea.task(chart).ends()
    assert (repo.head, repo.merges()) == (before, [])
