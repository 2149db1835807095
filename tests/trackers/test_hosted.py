"""GitHub, GitLab and both Jiras: the contract, and the traps that they share."""

import time

import pytest

from adapters.hosted.logins import Logins
from domain.errors import NeedsOperatorError, UnavailableError
from tests.support.forge_clis import ForgeClis
from tests.trackers.contract import READY, TrackerContract, polled
from tests.trackers.fake_github import FakeGitHub
from tests.trackers.fake_gitlab import FakeGitLab
from tests.trackers.fake_jira import FakeJira
from tests.trackers.hosted_site import CLAIM

LISTING = r"/issues\?|/search"


class HostedContract(TrackerContract):
    async def test_the_only_ready_issue_is_found_last_of_2500_and_a_failed_page_fails_the_poll(self, site, tracker):
        refs = [site.create(f"Issue {number}") for number in range(2500)]
        site.label(refs[-1], READY)
        for ref in refs[1:150]:
            site.block(ref, by=refs[0])
        found = await polled(tracker)
        assert [ref for ref in refs if found[ref].labels] == refs[-1:]
        assert [ref for ref in refs if found[ref].blockers] == refs[1:150]
        assert len(site.requests) < 60

        site.fail(LISTING, 502, b"<html>Bad gateway</html>", skip=1)
        with pytest.raises(UnavailableError, match="502"):
            await tracker.poll(refs)
        site.mend()
        assert await polled(tracker, *refs) == found

    @pytest.mark.parametrize("loss", [{"token": "another"}, {"visible": False}])
    async def test_lost_access_is_not_taken_for_deleted_issues(self, site, tracker, loss):
        ref = site.create("Work")
        await tracker.poll(())
        vars(site).update(loss)
        for call in (lambda: tracker.poll([ref]), lambda: tracker.issue(ref), tracker.verify):
            with pytest.raises(NeedsOperatorError, match="login" if "token" in loss else "404") as refused:
                await call()
            assert "dummy" not in str(refused.value)
        with pytest.raises(NeedsOperatorError):
            await tracker.close(ref, done=True)

    async def test_a_long_rate_limit_is_not_hammered(self, site, tracker):
        site.fail("", 429, headers={"Retry-After": "600"})
        for _ in range(3):
            with pytest.raises(UnavailableError, match="rate limit"):
                await tracker.poll(())
        assert len(site.requests) == 1

    async def test_an_issue_that_moved_away_is_dropped_and_left_alone(self, site, tracker):
        ref = site.create("Belongs elsewhere")
        site.move_away(ref)
        assert (await polled(tracker, ref))[ref].state == "dropped"
        await tracker.claim(ref)
        await tracker.comment(ref, "Merged.", "key")
        await tracker.close(ref, done=True)
        assert not site.asked(r"^(POST|PUT|PATCH) .*/issues?/")

    async def test_a_blocker_in_another_project_holds_the_issue_until_it_is_closed(self, site, tracker):
        site.create("Has the blocker's number")
        ref = site.create("Work", labels=[READY])
        theirs = site.block_from_elsewhere(ref, 1)
        issue = (await polled(tracker))[ref]
        assert "acme/lib#1" in issue.held or "LIB-1" in issue.held
        assert f"{site.prefix}1" not in issue.blockers
        theirs.state, theirs.status = "done", "Done"
        assert (await polled(tracker))[ref].held is None

    async def test_a_comment_whose_answer_was_lost_is_not_made_again(self, site, tracker):
        ref = site.create("Busy")
        site.at(ref).comments += [("maintainer", "Any news?")] * 120
        site.fail(site.comment_post, None, times=1, after=True)
        with pytest.raises(UnavailableError):
            await tracker.comment(ref, "Merged.", "key")
        await tracker.comment(ref, "Merged.", "key")
        assert len(site.comments(ref)) == 121

    async def test_someone_elses_copy_of_our_comment_does_not_stand_for_ours(self, site, tracker):
        first, second = site.create("One"), site.create("Two")
        await tracker.comment(first, "Merged.", "key")
        site.at(second).comments.append(("outsider", site.comments(first)[0]))
        await tracker.comment(second, "Merged.", "key")
        assert len(site.comments(second)) == 2

    async def test_an_outsiders_edit_is_found_under_any_number_of_later_ones(self, site, tracker):
        ref = site.create_as_outsider("Theirs", "one")
        site.label(ref, READY)
        site.edit(ref, body="two", by="triager")
        assert await tracker.edited_by_outsider(ref, READY) is None
        site.edit(ref, body="three", outsider=True)
        for _ in range(120):
            site.edit(ref, body="four")
        assert (await tracker.edited_by_outsider(ref, READY)).casefold() == "outsider"

    async def test_doubt_about_an_editor_counts_against_them(self, site, tracker):
        ghosted, tied, unmarked = (site.create_as_outsider("Theirs", "one") for _ in range(3))
        site.label(ghosted, READY)
        site.edit(ghosted, body="two", by=None)
        site.label(tied, READY)
        for ref in (tied, unmarked):
            site.edit(ref, body="two", outsider=True)
        site.at(tied).history[1].at = site.at(tied).history[0].at
        found = [(await tracker.edited_by_outsider(ref, READY)).casefold() for ref in (ghosted, tied, unmarked)]
        assert found == ["a deleted account", "outsider", "outsider"]
        site.fail("permission|members")
        with pytest.raises(UnavailableError):
            await tracker.edited_by_outsider(tied, READY)


class ForgeContract(HostedContract):
    @pytest.fixture
    async def site(self, tmp_path, monkeypatch):
        logins = Logins()
        with self.fake(ForgeClis(tmp_path).apply(monkeypatch), logins) as made:
            yield made
            await logins.close()

    async def test_unchanged_pages_are_not_sent_again(self, site, tracker):
        for number in range(250):
            site.create(f"Issue {number}")
        await tracker.poll(())
        site.create("New")
        assert len(await tracker.poll(())) == 251
        assert [request.status for request in site.asked(LISTING)] == [200, 200, 200, 304, 304, 200]

    async def test_the_claim_is_not_one_of_the_issues_labels_and_ends_with_it(self, site, tracker):
        ref = site.create("Work", labels=[READY])
        await tracker.claim(ref)
        assert (site.at(ref).labels, (await tracker.issue(ref)).labels) == ([READY, CLAIM], (READY,))
        await tracker.close(ref, done=True)
        assert site.at(ref).labels == [READY]

    async def test_a_label_from_an_outsiders_own_issue_template_is_not_trusted(self, site, tracker):
        assert await tracker.edited_by_outsider(site.create("Theirs", "", [READY], "outsider"), READY) == "outsider"
        assert await tracker.edited_by_outsider(site.create("Ours", "", [READY]), READY) is None

    async def test_a_strangers_task_list_takes_no_issue_into_their_epic(self, site, tracker):
        ref = site.create("Ours", labels=[READY])
        site.create_as_outsider("Theirs", f"- [ ] #{ref}")
        assert (await polled(tracker))[ref].parent is None
        epic = site.create("Plan", f"- [ ] #{ref}")
        assert (await polled(tracker))[ref].parent == epic

    async def test_links_that_cannot_be_read_fail_the_poll(self, site, tracker):
        site.block(site.create("Second"), by=site.create("First"))
        site.fail("graphql", 200, {"data": None, "errors": [{"message": "Timeout on validation"}]})
        with pytest.raises(UnavailableError, match="Timeout on validation"):
            await tracker.poll(())


class TestGitHub(ForgeContract):
    fake = FakeGitHub

    async def test_pull_requests_are_not_issues(self, site, tracker):
        site.at(site.create("A pull request", labels=[READY])).kind = "pull"
        assert await tracker.poll(()) == []

    async def test_a_duplicate_is_dropped(self, site, tracker):
        site.at(ref := site.create("Again")).state = "duplicate"
        assert (await tracker.issue(ref)).state == "dropped"

    async def test_a_renamed_repository_keeps_its_issues(self, site, tracker):
        ref, site.name = site.create("Work"), "store"
        assert (await polled(tracker, ref))[ref].state == "open"
        await tracker.close(ref, done=True)
        assert (await polled(tracker, ref))[ref].state == "done"

    async def test_turning_issues_off_drops_none(self, site, tracker):
        ref, site.has_issues = site.create("Work"), False
        for call in (lambda: tracker.poll([ref]), lambda: tracker.issue(ref)):
            with pytest.raises(NeedsOperatorError, match="turned off"):
                await call()

    async def test_an_app_is_no_outsider(self, site, tracker):
        ref = site.create("Nightly failure", "", [READY], "actions[bot]")
        site.edit(ref, body="more", by="actions[bot]")
        assert await tracker.edited_by_outsider(ref, READY) is None

    async def test_a_403_for_a_spent_quota_passes_by_itself(self, site, tracker):
        spent = {"x-ratelimit-remaining": 0, "x-ratelimit-reset": int(time.time()) + 900}
        site.fail("", 403, {"message": "Slow down"}, spent)
        with pytest.raises(UnavailableError, match="rate limit.*UTC"):
            await tracker.poll(())


class TestGitLab(ForgeContract):
    fake = FakeGitLab

    async def test_a_guests_edit_that_also_ticks_a_box_is_seen(self, site, tracker):
        ref = site.create("Theirs", "- [ ] one", by="guest")
        site.label(ref, READY)
        site.note(site.at(ref), "guest", "tick")
        assert await tracker.edited_by_outsider(ref, READY) == "guest"

    async def test_a_comment_runs_no_quick_action(self, site, tracker):
        await tracker.comment(ref := site.create("Work"), "See below.\n/close", "key")
        assert (await tracker.issue(ref)).state == "open"

    async def test_an_issue_that_was_once_given_up_can_still_be_done(self, site, tracker):
        await tracker.close(ref := site.create("Work"), done=False)
        site.reopen(ref)
        await tracker.close(ref, done=True)
        assert (await tracker.issue(ref)).state == "done"


class JiraContract(HostedContract):
    @pytest.fixture
    async def site(self):
        with FakeJira(self.cloud) as made:
            yield made
            for client in made.clients:
                await client.close()

    async def test_an_issue_that_search_has_lost_stays_as_it_is(self, site, tracker):
        ref = site.create("Work", labels=[READY])
        before = await polled(tracker)
        site.unindexed.add(ref)
        assert await polled(tracker, ref) == before

    async def test_issues_that_leave_extra_jql_are_held_and_asked_for_together(self, site):
        tracker, refs = site.tracker(extra_jql="component = Web ORDER BY Rank"), [site.create("Work") for _ in range(9)]
        site.unmatched.update(refs[1:])
        site.put(refs[1], "In Progress")
        assert list(await polled(tracker)) == refs[:1]
        assert site.asked("/search")[0].json["jql"].endswith(" AND (component = Web ) ORDER BY key ASC")
        found = await polled(tracker, *refs)
        assert [ref for ref in refs if found[ref].held] == refs[2:]
        assert not site.asked("/issue/")

    async def test_a_new_project_key_drops_no_issue(self, site, tracker):
        ref, site.key = site.create("Work"), "STORE"
        with pytest.raises(NeedsOperatorError, match="now has the key STORE"):
            await tracker.poll([ref])

    @pytest.mark.parametrize(("reopen", "back"), [(None, "Selected"), (" to do", "To Do")])
    async def test_a_release_undoes_our_move_and_nobody_elses(self, site, reopen, back):
        tracker, ours, theirs = site.tracker(reopen_status=reopen), site.create("Ours"), site.create("Theirs")
        site.put(ours, "Selected")
        site.put(theirs, "In Progress")
        for ref in (ours, theirs):
            await tracker.claim(ref)
            await tracker.release(ref)
        assert (site.at(ours).status, site.at(theirs).status) == (back, "In Progress")

    async def test_a_done_status_short_of_the_end_counts_as_done_until_the_issue_goes_back(self, site):
        tracker, ref = site.tracker(done_status="in review"), site.create("Work")
        await tracker.close(ref, done=True)
        assert (site.at(ref).status, (await polled(tracker))[ref].state) == ("In Review", "done")
        site.put(ref, "Testing")
        assert (await tracker.issue(ref)).state == "done"
        site.put(ref, "In Progress")
        assert (await tracker.issue(ref)).state == "open"

    async def test_a_required_resolution_is_chosen_to_fit(self, site, tracker):
        site.offered, site.resolutions = ["Done"], ["Duplicate", "Won't Do", "Known Error", "Fixed"]
        for done, resolution in ((True, "Fixed"), (False, "Won't Do")):
            await tracker.close(ref := site.create("Work"), done=done)
            assert site.at(ref).resolution == resolution

    async def test_a_move_that_is_not_offered_says_which_are(self, site, tracker):
        ref, site.offered = site.create("Work"), ["Selected", "Won't Do"]
        with pytest.raises(NeedsOperatorError, match="no move from 'To Do' to a done status. It can go to Selected"):
            await tracker.close(ref, done=True)
        site.offered = []
        with pytest.raises(NeedsOperatorError, match="'In Progress'.*Transition Issues"):
            await tracker.claim(ref)

    async def test_verify_takes_a_pasted_address_and_names_a_mistyped_status(self, site):
        assert await site.tracker(url=f"{site.url}/jira/browse/SHOP-1", project="shop").verify() == "Harmonic"
        with pytest.raises(NeedsOperatorError, match="Done status 'Finished' is not in SHOP. It has To Do"):
            await site.tracker(done_status="Finished").verify()

    async def test_without_the_right_to_ask_only_those_seen_labelling_are_trusted(self, site, tracker):
        ref, site.administers = site.create("Work", labels=[READY]), False
        site.edit(ref, body="two")
        assert await tracker.edited_by_outsider(ref, READY) is None
        site.edit(ref, body="three", by="triager")
        assert await tracker.edited_by_outsider(ref, READY) == "Triager"


class TestJiraCloud(JiraContract):
    cloud = True


class TestJiraDataCenter(JiraContract):
    cloud = False
