import pytest
from hypothesis import given
from hypothesis import strategies as st

from domain.trackers.links import linked
from domain.trackers.port import Issue, Triage

SITE = "https://code.example.com/acme/shop/issues/"


def issue(ref, body="", **more):
    return Issue(ref, "Title", body, SITE + ref, **more)


@pytest.mark.parametrize(
    ("body", "blockers"),
    [
        ("Blocked by #1", "1"),
        ("text\r\n\r\n  BLOCKED  BY:  #01, #2 and #3\r\n", "1 2 3"),
        ("**Depends on:** #1 #2", "1 2"),
        ("- Blocked by #1 (the schema), #2 (see #3)", "1 2"),
        ("## Blocked by\n\n- #1 Schema\n- [ ] #2\n\n## Notes\n- #3", "1 2"),
        (f"Depends on {SITE}4, [#5]({SITE}5), https://code.example.com/acme/other/issues/6", "4 5"),
        ("Blocked by acme/other#1", ""),
        ("Blocked by: nothing, unlike #1", ""),
        ("This is not blocked by #1", ""),
        ("Blocked by #9", ""),
        ("```\nBlocked by #1\n```\n~~~~\n```\nBlocked by #2\n~~~~\nBlocked by #3", "3"),
        ("> Blocked by #1\n`Blocked by #2`\n<!--\nBlocked by #3\n-->\n<!-- Blocked by #4 -->", ""),
    ],
)
def test_blockers_are_read_from_lines_that_mean_it(body, blockers):
    assert linked([issue("9", body)], Triage())[0].blockers == tuple(blockers.split())


def test_the_trackers_parent_wins_over_a_named_one_which_wins_over_a_list():
    listing = issue("1", "- [ ] #4\n* [x] #5 Pay\n1. [ ] #6\n- [ ] Unlike #7\n- #7")
    issues = [listing, issue("4", "Part of #2", parent="3"), issue("5", "part of #2"), issue("6"), issue("7")]
    found = linked(issues, Triage())
    assert [one.parent for one in found] == [None, "3", "2", "1", None]


def test_a_number_names_a_neighbour():
    issues = [issue("SHOP-2", "Blocked by #1, SHOP-7"), issue("pay/02", "Blocked by #1"), issue("pay/01"), issue("01")]
    assert [one.blockers for one in linked(issues, Triage())[:2]] == [("SHOP-1", "SHOP-7"), ("pay/01",)]


@given(st.lists(st.sampled_from(["Blocked by", "Part of", "- [ ]", " ", "\n", "#1", "#2", "```", ">", "*", "<!--"])))
def test_no_text_links_an_issue_to_itself_or_changes_on_a_second_reading(pieces):
    once = linked([issue("1", "".join(pieces)), issue("2")], Triage())
    assert "1" not in (once[0].parent, *once[0].blockers)
    assert linked(once, Triage()) == once
