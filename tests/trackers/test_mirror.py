"""The mirror's rules, over any run of polls."""

from datetime import UTC, datetime

from hypothesis import given
from hypothesis import strategies as st

from domain.tasks.fold import evolve
from domain.tasks.state import State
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


@given(st.lists(st.tuples(*map(issue, "1234")), min_size=1, max_size=4))
def test_one_poll_brings_every_task_in_line_and_the_same_poll_again_changes_nothing(polls):
    tasks = {}
    for issues in polls:
        survey = Survey("source", Triage(), issues)
        for new in (one for one in issues if one.ref not in tasks and one.state == "open"):
            tasks[new.ref] = after(None, survey.create(int(new.ref), "shop", new))
        for _, one, links in survey.behind(tasks):
            tasks[one.ref] = after(tasks[one.ref], survey.follow(tasks[one.ref], one, links))
        assert survey.behind(tasks) == []
        for ref, task in tasks.items():
            labels = {label.lower() for label in survey.issues[ref].labels}
            assert task.finished == (survey.issues[ref].state != "open")
            assert task.id not in (*task.blockers, task.member_of)
            if not task.finished:
                wanted = "ready-for-agent" in labels and "ready-for-human" not in labels and not task.epic
                assert (task.state is State.READY) == wanted


def test_a_member_is_held_with_its_epic():
    member = Issue("2", "Member", "", "", ("ready-for-agent",), parent="1")
    survey = Survey("source", Triage(), [Issue("1", "Epic", "", "", held="Blocked elsewhere."), member])
    assert after(None, survey.create(2, "shop", member)).ticket.not_for_agents == "Blocked elsewhere."
