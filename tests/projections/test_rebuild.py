"""Whatever was done, and however the log fell into pages, a rebuild gives the rows that were there."""

import itertools
import time

from hypothesis import Phase, example, given, settings
from hypothesis import strategies as st

from tests.support.database import view_rows
from tests.support.repo import Repo
from tests.support.service import Refusal
from tests.support.waiting import eventually

AGENTS = {
    "merges": "commit(f'{session[\"script\"]}.txt', str(turn))",
    "is repaired": "commit(f'{session[\"script\"]}.txt', 'bad' if turn == 1 else 'good')",
    "fails": "commit(f'{session[\"script\"]}.txt', 'bad')",
    "does nothing": "say('Nothing to do.')",
}
which = st.integers(0, 5)
blockers = st.lists(which, max_size=2)
priority = st.sampled_from(["HIGH", "NORMAL", "LOW"])
create = st.tuples(st.just("create"), st.sampled_from(list(AGENTS)), st.booleans(), priority, blockers)
command = st.one_of(
    create,
    st.tuples(st.just("edit"), which, st.text(max_size=8), priority, blockers),
    st.tuples(st.just("send"), which, st.sampled_from(["queue", "run", "cancel", "retry", "delete"])),
    st.tuples(st.just("send"), which, st.sampled_from(["accept", "pause", "resume", "revert"])),
    st.tuples(st.just("set"), st.sampled_from(["autoRunner.enabled", "review.required"]), st.booleans()),
    st.tuples(st.just("set"), st.sampled_from(["attempts.max", "limits.workspace"]), st.integers(1, 2)),
    st.tuples(st.just("set"), st.just("defaults.priority"), priority.map(str.lower)),
    st.tuples(st.sampled_from(["read", "rest"])),
)
sequences = st.builds(
    list.__add__, st.lists(create, min_size=2, max_size=3), st.lists(command, min_size=8, max_size=20)
)
EVERY_ENDING = [
    *(("create", agent, False, "NORMAL", []) for agent in AGENTS),
    ("create", "merges", False, "LOW", [0, 1]),
    ("rest",),
    ("send", 2, "cancel"),
    ("set", "review.required", True),
    ("create", "merges", False, "HIGH", []),
    ("rest",),
    ("send", 5, "accept"),
]


class Operator:
    def __init__(self, workspace):
        self.workspace, self.service, self.tasks = workspace, workspace.service, []
        workspace.set("attempts.max", 2)
        workspace.check("! grep -qsx bad *.txt")

    def _ids(self, picks):
        return [self.tasks[pick % len(self.tasks)].id for pick in picks] if self.tasks else []

    def create(self, agent, draft, priority, blockers):
        self.tasks.append(
            self.workspace.task(AGENTS[agent], draft=draft, priority=priority, blockers=self._ids(blockers))
        )

    def edit(self, pick, title, priority, blockers):
        query = "mutation($id: Int!, $input: EditTaskInput!) { editTask(id: $id, input: $input) { id } }"
        written = {"title": title, "priority": priority, "blockers": self._ids(blockers)}
        self.service.ask(query, id=self._ids([pick])[0], input=written)

    def send(self, pick, verb):
        self.tasks[pick % len(self.tasks)].send(f"{verb}Task")

    def set(self, key, value):
        self.workspace.set(key, value)

    def read(self):
        """A read ends the page that the views are gathering."""
        return {task["state"] for task in self.service.ask("{ tasks(first: 1000) { nodes { state } } }")["nodes"]}

    def rest(self):
        def still():
            position = self.service.ask("{ position }")
            time.sleep(0.15)
            return not self.read() & {"WORKING", "MERGING"} and position == self.service.ask("{ position }")

        eventually(still, "the log to come to rest")

    def live_and_rebuilt(self):
        """Both at one position, which a job that tidies up may still be about to move."""
        self.rest()
        live = view_rows(self.service)
        self.service.ask("mutation { rebuild }")
        rebuilt = view_rows(self.service)
        return (live, rebuilt) if live["folded"] == rebuilt["folded"] else self.live_and_rebuilt()


def test_every_view_equals_its_rebuild_after_any_commands(own_service, tmp_path):
    numbers, reached = itertools.count(), set()

    @settings(max_examples=8, phases=[Phase.explicit, Phase.generate])
    @given(sequences)
    @example(EVERY_ENDING)
    def holds(commands):
        operator = Operator(own_service.workspace(Repo.create(tmp_path / f"repo-{next(numbers)}")))
        for name, *arguments in commands:
            try:
                getattr(operator, name)(*arguments)
            except Refusal as refusal:
                assert refusal.code in ("REFUSED", "NOT_FOUND"), refusal
        live, rebuilt = operator.live_and_rebuilt()
        assert live == rebuilt
        assert live["timeline"]
        reached.update(operator.read())

    holds()
    assert reached >= {"DRAFT", "READY", "DONE", "ESCALATED", "CANCELLED"}
