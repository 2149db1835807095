import time

import pytest

from adapters.trackers.forgejo.tracker import FEW
from domain.errors import NeedsOperatorError
from tests.trackers.contract import READY, TrackerContract, polled
from tests.trackers.sites import GiteaSite


class TestForgejo(TrackerContract):
    @pytest.fixture
    def site(self, gitea, request):
        return GiteaSite(gitea, milestones=getattr(request, "param", False))

    @pytest.mark.parametrize("site", [True], indirect=True)
    async def test_milestones_can_be_the_epics(self, site, tracker):
        await self.test_parents_come_from_the_tracker_and_from_the_body(site, tracker)
        await self.test_an_epic_can_be_closed(site, tracker)

    async def test_a_closed_issue_labelled_wontfix_is_dropped(self, site, tracker):
        ref = site.create("No", labels=["Reviewed/Won't Fix"])
        assert (await tracker.issue(ref)).state == "open"
        site.close(ref)
        assert (await tracker.issue(ref)).state == "dropped"

    async def test_dependencies_are_read_past_their_first_page_unless_they_are_switched_off(self, site, tracker):
        ref, blockers = site.create("Last"), [site.create("Blocker") for _ in range(32)]
        for blocker in blockers:
            site.block(ref, blocker)
        assert sorted((await polled(tracker))[ref].blockers) == sorted(blockers)
        with pytest.raises(NeedsOperatorError, match="depends on an open issue"):
            await tracker.close(ref, done=True)
        site.api("PATCH", by="harmonic", has_issues=True, internal_tracker={"enable_issue_dependencies": False})
        assert (await polled(tracker))[ref].blockers == ()

    async def test_a_blocker_in_another_repository_holds_an_issue_until_it_is_closed(self, site, tracker, gitea):
        other = GiteaSite(gitea)
        namesake, ref, theirs = site.create("Namesake"), site.create("Ours"), other.create("Theirs")
        site.block(ref, theirs, other)
        issue = (await polled(tracker))[ref]
        assert (namesake, issue.blockers) == (theirs, ()) and f"{other.name}#1" in issue.held
        other.close(theirs)
        assert (await polled(tracker))[ref].held is None

    async def test_in_a_large_repository_a_ready_issue_and_its_epic_still_have_their_blockers(self, site, tracker):
        for _ in range(FEW):
            site.create("Idle")
        epic = site.create("Epic")
        ref = site.create("Ready", f"Part of #{epic}", [READY])
        site.block(ref, "1")
        site.block(epic, "2")
        found = await polled(tracker)
        assert (found[ref].blockers, found[epic].blockers) == (("1",), ("2",))

    async def test_a_claim_leaves_other_assignees_alone(self, site, tracker):
        ref = site.create("Shared")
        site.edit(ref, assignees=["harmonic"])
        await tracker.claim(ref)
        await tracker.release(ref)
        assert [user["login"] for user in site.api("GET", f"/issues/{ref}")["assignees"]] == ["harmonic"]

    async def test_losing_access_does_not_look_like_a_deleted_issue(self, site, tracker):
        ref = site.create("Ours")
        site.api("PATCH", by="harmonic", private=True)
        site.api("DELETE", "/collaborators/ada", "harmonic")
        with pytest.raises(NeedsOperatorError, match="404"):
            await tracker.issue(ref)

    async def test_in_a_private_repository_any_later_change_to_a_readers_issue_is_doubted(self, site, tracker):
        ref = site.create_as_outsider("Theirs", "one")
        site.api("PATCH", by="harmonic", private=True)
        site.api("PUT", "/collaborators/outsider", "harmonic", permission="read")
        site.label(ref, READY)
        assert await tracker.edited_by_outsider(ref, READY) is None
        time.sleep(1.05)
        site.edit(ref, body="two", outsider=True)
        assert await tracker.edited_by_outsider(ref, READY) == "Possibly outsider"

    async def test_an_outsiders_issue_links_nothing_until_it_is_labelled(self, site, tracker):
        ours = site.create("Ours", labels=[READY])
        theirs = site.create_as_outsider("Theirs", f"- [ ] #{ours}")
        assert (await polled(tracker))[ours].parent is None
        site.label(theirs, "epic")
        assert (await polled(tracker))[ours].parent == theirs

    async def test_dependencies_that_were_remembered_are_read_again_when_they_change(self, site, tracker):
        first, second, ref = site.create("First"), site.create("Second"), site.create("Last")
        site.block(ref, first)
        time.sleep(2.05)
        assert (await polled(tracker))[ref].blockers == (await polled(tracker))[ref].blockers == (first,)
        owner, name = site.name.split("/")
        site.api("DELETE", f"/issues/{ref}/dependencies", owner=owner, repo=name, index=int(first))
        assert (await polled(tracker))[ref].blockers == ()
        site.block(ref, second)
        assert (await polled(tracker))[ref].blockers == (second,)
