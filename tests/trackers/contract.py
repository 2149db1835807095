"""What every tracker adapter must do. Subclass `TrackerContract`, and give it a `site` fixture."""

import pytest

from domain.trackers.links import linked
from domain.trackers.port import Triage

READY = "ready-for-agent"


class Site:
    """A new, empty project on a tracker, as its people use it. Refs are strings."""

    page = 100
    """The most issues that one answer holds."""
    tells_not_planned = True
    has_outsiders = True
    shows_claims = True
    keeps_comments = True

    def tracker(self):
        """A new adapter, as after a restart. If it has `aclose`, that is called."""
        raise NotImplementedError

    def create(self, title, body="", labels=()):
        raise NotImplementedError

    def create_as_outsider(self, title, body):
        """By someone called `outsider`, who may edit their own issue and may not label it."""
        raise NotImplementedError

    def edit(self, ref, *, title=None, body=None, outsider=False):
        raise NotImplementedError

    def label(self, ref, label):
        raise NotImplementedError

    def unlabel(self, ref, label):
        raise NotImplementedError

    def close(self, ref, done=True):
        raise NotImplementedError

    def reopen(self, ref):
        raise NotImplementedError

    def delete(self, ref):
        raise NotImplementedError

    def block(self, ref, by):
        """With the tracker's own kind of link."""
        raise NotImplementedError

    def group(self, title, members):
        """Makes an Epic of these refs in the tracker's own way. Returns its ref, then those of its Members."""
        raise NotImplementedError

    def comments(self, ref):
        """Their texts."""
        raise NotImplementedError

    def claimed(self, ref):
        raise NotImplementedError

    def mention(self, ref):
        """How a person names it in a body."""
        return f"#{ref}" if ref.isdigit() else ref


async def polled(tracker, *watched):
    return {issue.ref: issue for issue in linked(await tracker.poll(watched), Triage())}


@pytest.mark.anyio
class TrackerContract:
    @pytest.fixture
    def anyio_backend(self):
        return "asyncio"

    @pytest.fixture
    async def start(self, site):
        made = []

        def start():
            made.append(site.tracker())
            return made[-1]

        yield start
        for tracker in made:
            if hasattr(tracker, "aclose"):
                await tracker.aclose()

    @pytest.fixture
    async def tracker(self, start):
        return start()

    async def test_it_names_its_account_and_finds_nothing_in_an_empty_project(self, tracker):
        assert (await tracker.verify()).strip()
        assert await tracker.poll(()) == []

    async def test_an_issue_arrives_as_it_was_written(self, site, tracker):
        body = 'Ça coûte 5 € & "more" <b>\n\n@file $(true) 日本語'
        ref, bare = site.create("Crème brûlée", body, [READY, "cheap"]), site.create("No body")
        found = await polled(tracker)
        for issue in (found[ref], await tracker.issue(ref)):
            assert (issue.ref, issue.title, issue.body.strip(), issue.state) == (ref, "Crème brûlée", body, "open")
            assert sorted(issue.labels) == ["cheap", READY]
            assert issue.url
        assert (found[bare].body.strip(), found[bare].labels, found[bare].parent) == ("", (), None)
        assert not found[ref].epic

    async def test_every_page_is_read(self, site, tracker):
        refs = [site.create(f"Issue {number}") for number in range(site.page + 2)]
        assert sorted(issue.ref for issue in await tracker.poll(())) == sorted(refs)

    async def test_a_second_poll_says_the_same_until_something_changes(self, site, tracker):
        ref = site.create("Before", "old", ["cheap"])
        assert await polled(tracker, ref) == await polled(tracker, ref)
        site.edit(ref, title="After", body="new")
        site.label(ref, READY)
        site.unlabel(ref, "cheap")
        issue = (await polled(tracker, ref))[ref]
        assert (issue.title, issue.body.strip(), issue.labels) == ("After", "new", (READY,))

    async def test_a_watched_issue_is_reported_when_it_is_closed_and_when_it_is_reopened(self, site, tracker):
        ref = site.create("Soon over")
        await polled(tracker)
        site.close(ref)
        assert (await polled(tracker, ref))[ref].state == (await tracker.issue(ref)).state == "done"
        site.reopen(ref)
        assert (await polled(tracker))[ref].state == "open"

    async def test_an_issue_closed_as_not_planned_is_dropped(self, site, tracker):
        ours, theirs = site.create("We close it"), site.create("They close it")
        await tracker.close(ours, done=False)
        site.close(theirs, done=False)
        found = await polled(tracker, ours, theirs)
        assert {found[ours].state, found[theirs].state} == {"dropped" if site.tells_not_planned else "done"}

    async def test_a_deleted_issue_is_dropped(self, site, tracker):
        kept, ref = site.create("Stays"), site.create("A mistake")
        await polled(tracker)
        site.delete(ref)
        found = await polled(tracker, kept, ref)
        assert (found[kept].state, found[ref].state, (await tracker.issue(ref)).state) == ("open", "dropped", "dropped")

    async def test_blockers_come_from_the_tracker_and_from_the_body(self, site, tracker):
        first, second = site.create("First"), site.create("Second")
        last = site.create("Last", f"Depends on {site.mention(second)}")
        await polled(tracker)
        site.block(last, by=first)
        found = await polled(tracker, first, second, last)
        assert sorted(found[last].blockers) == sorted([first, second])
        assert found[first].blockers == ()

    async def test_parents_come_from_the_tracker_and_from_the_body(self, site, tracker):
        epic, *members = site.group("Checkout", [site.create("One"), site.create("Two")])
        plain = site.create("Search")
        part = site.create("Three", f"Part of {site.mention(plain)}")
        found = await polled(tracker)
        assert [found[ref].parent for ref in (*members, part, epic)] == [epic, epic, plain, None]
        assert found[epic].title == (await tracker.issue(epic)).title == "Checkout"

    async def test_an_epic_can_be_closed(self, site, tracker):
        epic, member = site.group("Checkout", [site.create("One")])
        await tracker.close(member, done=True)
        await tracker.comment(epic, "Merged.", "key")
        await tracker.close(epic, done=True)
        assert (await polled(tracker, epic))[epic].state == "done"

    async def test_claims_and_releases_are_safe_to_repeat(self, site, tracker):
        ref = site.create("Work", "text", [READY])
        await tracker.release(ref)
        await tracker.claim(ref)
        await tracker.claim(ref)
        assert site.claimed(ref) == site.shows_claims
        issue = await tracker.issue(ref)
        assert (issue.state, READY in issue.labels, issue.body.strip()) == ("open", True, "text")
        await tracker.release(ref)
        await tracker.release(ref)
        assert not site.claimed(ref)

    async def test_a_comment_is_made_once_for_each_key_even_across_a_restart(self, site, tracker, start):
        ref = site.create("Work")
        await tracker.comment(ref, "Merged as abc.", "i-1-10")
        await start().comment(ref, "Merged as abc.", "i-1-10")
        await tracker.comment(ref, "@file Merged again.", "i-1-1")
        comments = site.comments(ref)
        assert len(comments) == (2 if site.keeps_comments else 0)
        assert all(text in made for text, made in zip(["as abc.", "@file Merged again."], comments, strict=False))

    async def test_closing_is_safe_to_repeat(self, site, tracker):
        ref = site.create("Work", labels=[READY])
        await tracker.close(ref, done=True)
        await tracker.close(ref, done=True)
        assert (await tracker.issue(ref)).state == "done"

    async def test_only_an_outsiders_edit_after_the_label_is_reported(self, site, tracker):
        ref = site.create_as_outsider("Theirs", "one") if site.has_outsiders else site.create("Ours", "one")
        site.edit(ref, body="two", outsider=site.has_outsiders)
        site.label(ref, READY)
        assert await tracker.edited_by_outsider(ref, READY) is None
        site.edit(ref, body="three")
        assert await tracker.edited_by_outsider(ref, READY) is None
        if site.has_outsiders:
            for change in ({"body": "four"}, {"title": "Another"}):
                site.edit(ref, outsider=True, **change)
                assert "outsider" in (await tracker.edited_by_outsider(ref, READY.upper())).casefold()
                site.unlabel(ref, READY)
                site.label(ref, READY)
                assert await tracker.edited_by_outsider(ref, READY) is None
