from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from domain.setup.state import Setup
from domain.teams import judge, reading
from domain.teams.definition import Agent, Schedule
from domain.teams.roster import Roster
from domain.teams.settings import Provider
from domain.teams.team import Remembered

ROSTER = Roster({"mock": Provider("http://127.0.0.1", models=("small", "wise"), reasoning=("wise",))}, "mock/small")
NOW = datetime(2030, 3, 30, 12, tzinfo=UTC)
HEAD = 'name = "t"\n[state]\nnotes = "list"\nout = "text"\n'
WRITER = '[agents.{}]\ninstructions = "Go"\nwrites = ["{}"]\n{}\n'


def faults(source, memory=None):
    source = reading.tidy(source)
    team, found = reading.read(source)
    if team:
        found += reading.beyond(found, list(judge.judge(team, ROSTER, memory or {}, Setup(None, {}, {}), NOW)))
    return [str(reading.located(fault, source)) for fault in found]


@pytest.mark.parametrize(
    ("body", "said"),
    [
        (WRITER.format("a", "ot", ""), "line 7, agents.a.writes: Nobody declared the field 'ot'. Did you mean 'out'?"),
        (WRITER.format("a", "out", 'after = ["a"]'), "a cycle: a → a"),
        (WRITER.format("a", "out", 'after = ["b"]'), "There is no agent 'b'"),
        (WRITER.format("a", "out", 'model = ["x/y", "mock/huge"]'), "No provider serves x/y, mock/huge"),
        (WRITER.format("a", "out", 'effort = "high"'), "mock/small cannot carry an effort"),
        (
            WRITER.format("a", "out", 'effrot = "high"'),
            "line 8, agents.a.effrot: There is no such key. Did you mean 'effort'?",
        ),
        (WRITER.format("a", "out", 'landing = "append"'), "Use one of exclusive, extend, vote."),
        (WRITER.format("a", "out", 'landing = "extend"'), "'out' is no list"),
        (WRITER.format("a", "out", 'work = ["x"]'), "It has both instructions and work"),
        (WRITER.format("a", "out", 'residence = "vm"'), "Only an agent with work runs in a box"),
        ('[agents.a]\nwork = ["x"]\nmodel = "mock/small"', "Only an agent with instructions has one"),
        ('[agents.a]\ninstructions = "${input.x}"\nwrites = ["out"]', "${input.x} names nothing"),
        ('[agents.a]\ninstructions = "Go"\nwrites = "out"', "agents.a.writes: It cannot be 'out'. Give a list."),
        (WRITER.format("a", "out", "") + WRITER.format("b", "out", ""), "a, b would write 'out' at once"),
        (WRITER.format("a", "notes", 'landing = "vote"') + WRITER.format("b", "notes", ""), "land in different ways"),
        (WRITER.format("a", "notes", "") + WRITER.format("b", "out", 'reads = ["notes"]'), "Add a to its after"),
        (WRITER.format("a", "out", '[schedule]\ncron = "0 0 31 2 *"'), "It names no time to come"),
        (WRITER.format("a", "out", '[schedule]\ncron = "* * * * *"\ntimezone = "Europe/Berln"'), "'Europe/Berlin'"),
        (WRITER.format("a", "out", "[hooks.h]\ninput = { x = 1 }"), "There is no input 'x'"),
        (WRITER.format("a", "out", "[input]\nx = {}\n[hooks.h]\ninput = { x = nan }"), "Give a finite number"),
        (WRITER.format("a", "out", "[input]\nx = { default = inf }"), "Give a finite number"),
        (WRITER.format("a", "out", '[environment]\nrepos = ["https://token@example.com/r"]'), "holds a login"),
        ('[agents.a]\nwork = ["x"]\nwrites = ["out", "out"]', "It names a field twice"),
        ('[agents.a]\nwork = ["x"]\nlanding = "vote"', "It writes nothing that could land"),
        ("```\n", "Remove the Markdown fence"),
        ('[agents.a]\nask =\u00a0"Go?"', "no-break"),
        ("[agents.a]\ninstructions = “Go”", "Use straight quotes"),
    ],
)
def test_each_fault_is_named_once_with_its_place_and_fix(body, said):
    (found,) = faults(HEAD + body)
    assert said in found


def test_all_faults_are_found_at_once():
    source = 'name = "Big Team"\ncolour = 1\n' + WRITER.format("a", "x", 'after = ["a"]\nmodel = "no/such"')
    assert [fault.split(": ")[0] for fault in faults(source)] == [
        "line 1, name",
        "line 2, colour",
        "line 5, agents.a.writes",
        "line 7, agents.a.model",
        "line 6, agents.a.after",
    ]


def test_a_memory_must_keep_the_shape_that_the_name_holds():
    source = HEAD + '[memory]\nknown = "replace"\n' + WRITER.format("a", "known", "")
    assert faults(source) == []
    assert "already remembers it as list" in faults(source, {"known": Remembered("extend", "list", [])})[0]


def test_a_file_reads_the_same_with_crlf_a_byte_order_mark_and_accents():
    source = HEAD + '[agents."rédacteur"]\ninstructions = """Écris\nvite"""\nwrites = ["out"]\n'
    clean, found = reading.read(source)
    assert (clean.agents["rédacteur"].instructions, found) == ("Écris\nvite", [])
    assert reading.read(reading.tidy("\ufeff" + source.replace("\n", "\r\n")))[0] == clean


def test_a_schedule_keeps_its_local_time_when_the_clocks_change():
    schedule = Schedule(cron="0 7 * * *", timezone="Europe/Berlin")
    assert judge.next_firing(schedule, NOW.replace(hour=1)).hour == 6
    assert judge.next_firing(schedule, NOW).hour == 5


KEYS = st.sampled_from(Agent.__struct_fields__)
VALUES = st.sampled_from(
    ['"a"', '["a"]', '["out", "notes"]', '"${state.out}"', '"vote"', "[]", "{}", "1", '""', "true"]
)


@given(st.dictionaries(st.sampled_from(["a", "b", '"1 x"']), st.dictionaries(KEYS, VALUES, max_size=4)))
def test_any_file_gets_faults_or_a_picture_of_every_agent(agents):
    tables = "".join(
        f"[agents.{name}]\n" + "".join(f"{k} = {v}\n" for k, v in keys.items()) for name, keys in agents.items()
    )
    if not faults(HEAD + tables):
        waves = judge.picture(reading.read(HEAD + tables)[0], ROSTER).waves
        assert sorted(name for wave in waves for name in wave) == sorted(agents)
