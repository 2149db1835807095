import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from adapters.trackers.jira_api import JiraSite
from adapters.trackers.jira_text import Adf, clause, markdown
from domain.errors import NeedsOperatorError


def node(type_, *content, **attrs):
    inside = [{"type": "text", "text": one} if isinstance(one, str) else one for one in content]
    return {"type": type_, "content": inside, "attrs": attrs}


def test_a_document_becomes_markdown():
    def item(*content):
        return node("listItem", node("paragraph", content[0]), *content[1:])

    def row(*cells):
        return node("tableRow", *(node("tableCell", node("paragraph", cell)) for cell in cells))

    link = {"type": "text", "text": "spec", "marks": [{"type": "link", "attrs": {"href": "https://a.example"}}]}
    struck = {"type": "text", "text": "drop it", "marks": [{"type": "strike"}]}
    document = node(
        "doc",
        node("heading", "Blocked by", level=2),
        node("bulletList", item(node("inlineCard", url="https://j.example/browse/SHOP-1"))),
        node("paragraph", node("mention", text="@Zoë"), " see ", link, node("hardBreak"), struck),
        node("orderedList", item("three", node("bulletList", item("inner"))), item("four"), order=3),
        node("taskList", node("taskItem", "done", state="DONE"), node("taskItem", "not yet", state="TODO")),
        node("codeBlock", "```\nx = 1", language="python"),
        node("table", row("a", "b"), row("1|2", "3")),
        node("notInventedYet", node("blockquote", node("paragraph", node("date", timestamp="1767225600000")))),
    )
    assert markdown(msgspec.convert(document, Adf)).split("\n\n") == [
        "## Blocked by",
        "- https://j.example/browse/SHOP-1",
        "@Zoë see [spec](https://a.example)\n~~drop it~~",
        "3. three\n   - inner\n4. four",
        "- [x] done\n- [ ] not yet",
        "````python\n```\nx = 1\n````",
        "| a | b |\n| --- | --- |\n| 1\\|2 | 3 |",
        "> 2026-01-01",
    ]


@pytest.mark.parametrize("jql", ["a = 1) OR (project = HR", "(a = 1", 'a = "x', "a = x\\", 'a = "\\\\") OR (b = "1"'])
def test_extra_jql_that_would_leave_its_brackets_is_refused(jql):
    with pytest.raises(NeedsOperatorError, match="Extra JQL"):
        clause(jql)


@given(st.text())
def test_anything_may_stand_in_a_quoted_string(text):
    quoted = text.replace("\\", "\\\\").replace('"', '\\"')
    jql = f'(summary ~ ") order by {quoted}" OR reorder = 1) '
    assert clause(f"{jql}Order  By rank") == jql


@pytest.mark.parametrize(
    ("pasted", "root"),
    [
        ("https://acme.atlassian.net/jira/software/projects/SHOP/boards/1", "https://acme.atlassian.net"),
        ("https://projects/jira/secure/Dashboard.jspa", "https://projects/jira"),
        ("https://api.atlassian.com/ex/jira/1234/", "https://api.atlassian.com/ex/jira/1234"),
    ],
)
def test_a_pasted_address_is_cut_back_to_the_site(pasted, root):
    assert JiraSite(pasted, "SHOP").root == root
