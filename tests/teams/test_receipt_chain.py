from datetime import UTC, datetime

import pytest
from msgspec.structs import replace

from adapters.audit.receipts import Receipts
from adapters.signing import InstanceKey
from adapters.store.mapper import EntryMapper
from domain.audit.chain import Link
from domain.log import Entry
from domain.teams import reading, running, team
from domain.teams.run import RUN, Receipt, evolve
from domain.teams.team import TEAM

NOW = datetime(2030, 1, 1, tzinfo=UTC)
SOURCE = 'name = "t"\n[memory]\nout = "replace"\n' + "".join(
    f'[agents.{name}]\ntemplate = "x"\nwrites = ["out"]\nlanding = "vote"\n' for name in "ab"
)


@pytest.fixture
def key(tmp_path):
    return InstanceKey.open(tmp_path)


@pytest.fixture
def events(key):
    """Two receipts, their vote, the fold of memory, and the end."""
    definition, _ = reading.read(SOURCE)
    known = team.evolve(TEAM.initial, *team.deploy(TEAM.initial, SOURCE, definition, None), NOW)
    run, made = evolve(None, *running.start(7, known, "t", {}, "operator"), NOW), []
    for name in "ab":
        receipt = Receipt(agent=name, status="ok", started_at=NOW, ended_at=NOW, writes={"out": "yes"}, lane_wait=0.5)
        for event in running.settle(run, receipt, run.state):
            run = evolve(run, event, NOW)
            made.append(event)
    return [*made, *team.fold(known, definition, 7, run.banked, key), *running.end(run, "completed", None, key)]


def findings(key, events):
    receipts = Receipts(key.public_key)
    for position, event in enumerate(events, 1):
        stream = TEAM.stream("t") if isinstance(event, team.MemoryFolded) else RUN.stream(7)
        stored = EntryMapper().to_stored_event(Entry(position, stream, position, event, NOW, "teams", None, "c"))
        receipts.note(Link(position, stream, position, stored.topic, stored.state, b"", b""))
    return " ".join(map(str, receipts.findings))


def test_a_whole_chain_has_no_findings(key, events):
    assert findings(key, events) == ""


@pytest.mark.parametrize(
    ("place", "part", "change", "said"),
    [
        (1, "receipt", {"writes": {"out": "no"}}, "The receipt of b in team run 7 does not follow"),
        (2, "tally", {"value": "no"}, "The vote on out in team run 7 does not follow"),
        (3, "folded", {"value": "no"}, "A fold of the memory of t does not follow"),
    ],
)
def test_the_audit_names_the_link_that_was_changed(key, events, place, part, change, said):
    events[place] = replace(events[place], **{part: replace(getattr(events[place], part), **change)})
    assert said in findings(key, events)


@pytest.mark.parametrize(("place", "said"), [(0, "The receipt of b"), (2, "it seals another chain")])
def test_the_audit_notices_a_link_that_is_missing(key, events, place, said):
    del events[place]
    assert said in findings(key, events)
