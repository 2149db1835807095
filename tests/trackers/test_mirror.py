"""The mirror's rules, over any run of polls."""

from datetime import UTC, datetime

from hypothesis import given
from hypothesis import strategies as st

from domain.tasks import epics
from domain.tasks import events as e
from domain.tasks.fold import evolve
from domain.tasks.state import State
from domain.trackers.links import linked
from domain.trackers.mirror import Survey
from domain.trackers.port import Issue, Triage

NOW = datetime(2026, 1, 1, tzinfo=UTC)
REFS = st.sampled_from("1234")
LABELS = st.sampled_from(["ready-for-agent", "Ready-For-Agent", "ready-for-human", "epic", "wayfinder:map", "bug"])


def issue(ref):
    return st.builds(
        Issue,
        ref=st.just(ref),
        title=st.sampled_from(["", "One", "Tw\0o\r\n"]),
        body=st.sampled_from(["", "Text"]),
        url=st.just(""),
        labels=st.lists(LABELS, max_size=2, unique=True).map(tuple),
        state=st.sampled_from(["open", "open", "open", "done", "dropped"]),
        parent=st.none() | REFS,
        blockers=st.lists(REFS, max_size=2).map(tuple),
        epic=st.just(False),
        held=st.none(),
    )


def after(task, events):
    for event in events:
        task = evolve(task, event, NOW)
    return task


def poll(tasks, issues):
    survey = Survey("source", Triage(), issues)
    for new in (one for one in issues if one.ref not in tasks and one.state == "open"):
        tasks[new.ref] = after(None, survey.create(int(new.ref), "shop", new))
    for _, one, links in survey.behind(tasks):
        tasks[one.ref] = after(tasks[one.ref], survey.follow(tasks[one.ref], one, links))
    return survey


@given(st.lists(st.tuples(*map(issue, "1234")), min_size=1, max_size=4))
def test_one_poll_brings_every_task_in_line_and_the_same_poll_again_changes_nothing(polls):
    tasks = {}
    for issues in polls:
        survey = poll(tasks, issues)
        assert survey.behind(tasks) == []
        for ref, task in tasks.items():
            labels = {label.lower() for label in survey.issues[ref].labels}
            assert task.finished == (survey.issues[ref].state != "open")
            assert task.id not in (*task.blockers, task.member_of)
            if not task.finished:
                wanted = "ready-for-agent" in labels and "ready-for-human" not in labels and not task.epic
                looped = "wait for each other" in (task.ticket.not_for_agents or "")
                assert (task.state is State.READY) == (wanted and not looped)


def test_a_member_is_held_with_its_epic():
    member = Issue("2", "Member", "", "", ("ready-for-agent",), parent="1")
    survey = Survey("source", Triage(), [Issue("1", "Epic", "", "", held="Blocked elsewhere."), member])
    assert after(None, survey.create(2, "shop", member)).ticket.not_for_agents == "Blocked elsewhere."


def ready(ref, body="", **links):
    return Issue(ref, "Work", body, "", ("ready-for-agent",), **links)


def test_issues_that_wait_for_each_other_through_an_epic_say_so_until_a_link_is_removed():
    tasks, epic = {}, [Issue("1", "Epic", "", ""), ready("2", parent="1"), ready("3", parent="1", blockers=("4",))]
    poll(tasks, [*epic, ready("4", blockers=("2",))])
    assert [tasks[ref].state for ref in "234"] == [State.READY, State.DRAFT, State.DRAFT]
    assert "wait for each other: the whole Epic 1, 3" in tasks["4"].ticket.not_for_agents
    poll(tasks, [*epic, ready("4")])
    assert {tasks[ref].state for ref in "234"} == {State.READY}


def test_an_escalated_task_keeps_the_text_that_was_vouched_for():
    poll(tasks := {}, [ready("1", "Ours")])
    tasks["1"] = after(tasks["1"], [e.TaskEscalated("Its budget is spent.")])
    poll(tasks, [ready("1", "A stranger's")])
    assert tasks["1"].prompt == "Work\n\nOurs"


def test_a_label_from_a_template_does_not_make_an_outsiders_issue_an_epic():
    for label, parent in (("bug", None), ("Epic", "2")):
        theirs = Issue("2", "Theirs", "- [ ] #1", "", (label,), by_outsider=True)
        assert linked([ready("1"), theirs], Triage())[0].parent == parent


def test_the_agent_of_a_refresh_is_not_told_the_title_of_the_epics_issue():
    poll(tasks := {}, [Issue("1", "A stranger's", "", "", epic=True)])
    created, _ = epics.refresher(tasks["1"], 2, "main", "abc", ["a.txt"], {})
    assert "stranger" not in created.title + created.prompt
