import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from adapters.trackers.markdown.ticket import closed, parse
from domain.errors import NeedsOperatorError, UnavailableError
from domain.trackers.port import Triage
from tests.support.repo import Repo
from tests.trackers.contract import READY, TrackerContract, polled
from tests.trackers.sites import FolderSite

PATH = ".scratch/03-creme.md"
CLEAN = "# Crème brûlée\n\n**Status:** ready-for-agent\n**Blocked by:** 01, 02\n**Labels:** cheap, été\n\nBake it.\n"
FORMS = [
    CLEAN,
    "\ufeff" + CLEAN.replace("\n", "\r\n"),
    CLEAN.replace("\n", "\r"),
    CLEAN.replace("**", "").rstrip(),
    CLEAN.replace(":**", "**:").replace("01, 02", "#1 and #2"),
    "\n#  Crème  brûlée #\n- STATUS :  `Ready for Agent` \n- Depends on: 1 2\n- label: `cheap` `été`\n\nBake it.",
    CLEAN.replace("01, 02", "[01](01-a.md) (flour, 3 eggs), 02 — Add 4 ramekins"),
    CLEAN.replace("# Crème brûlée", "Crème brûlée\n=====").replace("01, 02", "\n- 01-a.md\n- 002"),
    "# Crème brûlée\nBake it.\n## Status\nready-for-agent\n## Labels\n- cheap\n- été\n## Blocked by\n- #1\n- #2\n",
    "---\nstatus: 'ready-for-agent' # soon\nblocked_by: [01, #2]\nlabels:\n  - cheap\n  - \"été\"\nowner: ada\n---\n"
    "# Crème brûlée\nBake it.",
    "---\ntitle: Crème brûlée\nstatus: ready-for-agent\nblockedBy: 1, 2\nlabels: [cheap, été]\n---\nBake it.",
]


def write(repo, name, content):
    repo.write(name, "")
    (repo.path / name).write_bytes(content if isinstance(content, bytes) else content.encode())


class TestLocalMarkdown(TrackerContract):
    @pytest.fixture
    def site(self, repo):
        return FolderSite(repo)

    async def test_every_way_to_write_a_ticket_means_the_same(self, site, tracker, repo):
        site.create("One"), site.create("Two")
        for form in FORMS:
            write(repo, PATH, form)
            issue = (await polled(tracker))["03"]
            read = (issue.title, issue.body, issue.labels, issue.blockers, issue.held)
            assert read == ("Crème brûlée", "Bake it.", (READY, "cheap", "été"), ("01", "02"), None), form

    async def test_tickets_are_found_in_each_layout_and_nowhere_else(self, tracker, repo):
        names = "1-a.md issues/02-b.MD pay/Issues/01-c.md pay/SPEC.md README.md 2026-01-02-notes.md old/04-d.md"
        for name in names.split():
            repo.write(f".scratch/{name}", "Blocked by: None - can start now")
        found = await polled(tracker)
        assert {ref: (issue.title, issue.parent, issue.held) for ref, issue in found.items()} == {
            "01": ("1-a", None, None),
            "02": ("02-b", None, None),
            "pay/01": ("01-c", "pay/spec", None),
            "pay/spec": ("pay", None, None),
        }

    async def test_a_status_is_matched_to_the_workspaces_own_label(self, site, repo):
        repo.write(PATH, "Status: go-agent")
        assert (await site.tracker(Triage(ready_for_agent="Go, Agent")).issue("03")).labels == ("Go, Agent",)

    @pytest.mark.parametrize("blocker", ["07", "the schema ticket"])
    async def test_a_blocker_that_is_no_ticket_holds_the_one_that_names_it(self, tracker, repo, blocker):
        repo.write(PATH, CLEAN.replace("01, 02", blocker))
        assert (await polled(tracker))["03"].held.startswith(f"{PATH}:4: {blocker!r}")

    async def test_a_bad_ticket_fails_the_poll_by_file_and_line_and_does_not_hold_up_another(self, site, tracker, repo):
        good = site.create("Good")
        for content, said in [
            (CLEAN.encode("cp1252"), ":1: This is not UTF-8"),
            (CLEAN.encode("utf-16"), ":1: This is not UTF-8"),
            (CLEAN + "Status: done", ":8: Line 3 gives another status"),
            (CLEAN + "<<<<<<< HEAD", ":8: A merge conflict"),
            ("---\nlabels: [a,\n b]\n---", ":2: This list does not end"),
        ]:
            write(repo, PATH, content)
            with pytest.raises(NeedsOperatorError, match=PATH + said):
                await tracker.poll(["03"])
            assert (await tracker.issue(good)).state == "open"

    async def test_a_shared_number_a_link_and_a_missing_folder_are_refused(self, site, tracker, repo):
        site.create("One")
        repo.write(".scratch/1-twin.md", "# Twin")
        with pytest.raises(NeedsOperatorError, match="1-twin.md:1: .*01-ticket.md has the same number"):
            await tracker.poll(())
        (site.folder / "02-link.md").symlink_to(repo.path / "a.txt")
        with pytest.raises(NeedsOperatorError, match="02-link.md is a link"):
            await tracker.poll(())
        site.folder.rename(repo.path / "moved")
        with pytest.raises(NeedsOperatorError, match="no folder .scratch"):
            await tracker.poll(["01"])

    @pytest.mark.parametrize("options", [(), ("--object-format=sha256",)])
    async def test_closing_commits_the_status_and_nothing_that_the_user_has_not(self, tmp_path, options):
        saved = "\ufeff" + CLEAN.replace("\n", "\r\n")
        repo = Repo.create(tmp_path / "theirs", {PATH: saved, "a.txt": "a"}, *options)
        write(repo, PATH, saved + "staged\r\n")
        repo.write("a.txt", "staged")
        repo.git("add", "-A")
        write(repo, PATH, saved + "staged\r\nunstaged")
        before, tracker = repo.head, FolderSite(repo).tracker()
        await tracker.close("03", done=True)
        await tracker.close("03", done=True)
        assert (repo.path / PATH).read_bytes() == (saved.replace(READY, "done") + "staged\r\nunstaged").encode()
        assert (repo.git("rev-parse", "HEAD~"), repo.git("diff", "--numstat", "HEAD~", "HEAD")) == (
            before,
            f"1\t1\t{PATH}",
        )
        assert repo.git("diff", "--cached", "--numstat", "--", PATH) == repo.git("diff", "--numstat") == f"1\t0\t{PATH}"
        assert repo.status == [f"MM {PATH}", "M  a.txt"]

    async def test_closing_an_untracked_ticket_commits_nothing(self, site, tracker, repo):
        before = repo.head
        await tracker.close(site.create("Mine"), done=True)
        assert (repo.head, repo.status) == (before, ["?? .scratch/"])

    async def test_closing_waits_for_the_users_merge(self, tracker, repo):
        repo.write(".git/MERGE_HEAD", repo.commit({PATH: CLEAN}))
        with pytest.raises(UnavailableError, match="in the middle"):
            await tracker.close("03", done=True)
        assert repo.read(PATH) == CLEAN

    async def test_another_branch_in_the_checkout_changes_no_ticket_and_gets_no_commit(self, site, tracker, repo):
        old = repo.commit({PATH: CLEAN})
        await tracker.close("03", done=True)
        repo.commit({".scratch/04-new.md": "# New\n"})
        repo.git("switch", "-qc", "old", old)
        untracked = site.create("Untracked")
        states = {ref: issue.state for ref, issue in (await polled(tracker, "04")).items()}
        assert states == {"03": "done", "04": "open", untracked: "open"}
        await tracker.close("04", done=True)
        assert (repo.head, repo.git("show", "main:.scratch/04-new.md")) == (old, "# New\n**Status:** done")


@pytest.mark.parametrize(
    ("state", "statuses"),
    [
        (
            "done",
            ["done", "DONE ✅", "✅ Shipped", "**Completed**", "merged in abc1", "closed (2026-01-02)", "complete."],
        ),
        ("open", ["not done", "undone", "incomplete", "complete rewrite needed", "done?", "in-progress", "done-ish"]),
        ("dropped", ["wontfix", "Won't fix", "closed as not planned", "Closed (wontfix)", "cancelled"]),
    ],
)
def test_only_some_statuses_mean_closed(state, statuses):
    states = {status: parse(PATH, f"Status: {status}".encode()).state for status in statuses}
    assert states == dict.fromkeys(statuses, state)


def test_a_status_that_is_only_shown_is_not_the_tickets():
    text = "# Bug\n```\nStatus: done\n```\n> Status: done\nStatus: ready\n## Seen\nStatus: 404"
    ticket = parse(PATH, text.encode())
    assert (ticket.status, ticket.body.endswith("Status: 404")) == ("ready", True)


@pytest.mark.parametrize("form", FORMS)
def test_closing_changes_the_status_and_no_other_byte(form):
    expected = form.replace(READY, "done").replace("Ready for Agent", "done")
    assert closed(PATH, form.encode(), done=True) == expected.encode()


LINES = ["# Title", "Title", "===", "---", "owner: ada", "Status:", "## Status", "status: a  b", "", "text", "```"]


@given(st.lists(st.sampled_from(LINES), max_size=7), st.sampled_from(["\n", "\r\n"]))
def test_any_ticket_is_closed_once_it_is_closed(lines, ending):
    assume(sum("tatus" in line for line in lines) < 2)
    after = closed(PATH, ending.join(lines).encode(), done=True)
    assert parse(PATH, after).state == "done"
    assert len(set(lines) - set(after.decode().split(ending))) <= 1
