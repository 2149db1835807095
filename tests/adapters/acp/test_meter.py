import json
import sqlite3
from contextlib import closing

import pytest

from adapters.acp.meter import Meter
from adapters.acp.own_log import OwnLog
from domain.setup.harness import BUILT_IN, Harness
from domain.usage import Tokens


def usage(given, output, **more):
    return {"usage": {"inputTokens": given, "outputTokens": output, **more}}


@pytest.mark.parametrize(
    ("reply", "tokens"),
    [
        (usage(100, 10), Tokens(100, 10)),
        (usage(100, 10, cachedReadTokens=60, cachedWriteTokens=5, totalTokens=110), Tokens(35, 10, 60, 5)),
        (usage(100, 10, cachedReadTokens=60, cachedWriteTokens=5, totalTokens=175), Tokens(100, 10, 60, 5)),
        (usage(100, 10, thoughtTokens=4, totalTokens=110), Tokens(100, 10)),
        (usage(100, 10, thoughtTokens=4, totalTokens=114), Tokens(100, 14)),
        (usage(-1, 0), Tokens()),
        (usage("many", 1), None),
        ({"usage": {}}, None),
        ({}, None),
    ],
)
def test_the_total_shows_which_counts_are_parts_of_others(reply, tokens):
    meter = Meter(Harness(("any",)))
    meter.count_reply(reply)
    assert meter.take().get(None) == tokens
    assert meter.take() == {}


@pytest.mark.parametrize(
    ("covers", "second"), [("turn", Tokens(300, 30)), ("process", Tokens(200, 20)), ("last-call", None)]
)
def test_a_reply_counts_for_what_the_profile_says_it_covers(covers, second):
    meter = Meter(Harness(("any",), usage_covers=covers))
    meter.count_reply(usage(100, 10))
    meter.take()
    meter.count_reply(usage(300, 30))
    assert meter.take().get(None) == second


def test_tokens_in_both_the_log_and_the_reply_count_once_each_under_its_model():
    meter = Meter(BUILT_IN["claude"])
    meter.count_call("large", Tokens(100, 10))
    meter.count_call("small", Tokens(5, 1))
    rows = [("large[1m]", 300, 30), ("small", 5, 1)]
    listed = [{"model": model, "token_count": usage(*counts)["usage"]} for model, *counts in rows]
    meter.count_reply(usage(300, 30) | {"_meta": {"quota": {"model_usage": listed}}})
    meter.count_call("large", Tokens(200, 20))
    assert (meter.take(), meter.model) == ({"large": Tokens(300, 30), "small": Tokens(5, 1)}, "large")


def test_a_log_is_read_as_it_grows_and_a_call_logged_twice_counts_once(tmp_path):
    def line(call, output):
        message = {"id": call, "model": "m", "usage": {"input_tokens": 5, "output_tokens": output}}
        return json.dumps({"type": "assistant", "message": message}) + "\n"

    file = tmp_path / "odd [home]/projects/here/s1.jsonl"
    file.parent.mkdir(parents=True)
    log = OwnLog(BUILT_IN["claude"], {"CLAUDE_CONFIG_DIR": str(tmp_path / "odd [home]")}, "s1")
    assert log.new_calls() == []
    text = line("a", 1) + "not JSON\n" + line("a", 3) + line("b", 7)
    file.write_text(text[:-9])
    assert log.new_calls() == [("m", Tokens(5, 1)), ("m", Tokens(0, 2))]
    file.write_text(text)
    assert log.new_calls() == [("m", Tokens(5, 7))]


@pytest.mark.parametrize("session", ["*", "../here/s1", ""])
def test_a_session_id_cannot_name_other_files(tmp_path, session):
    (tmp_path / "here").mkdir()
    (tmp_path / "here/s1").write_text("mine")
    assert OwnLog(Harness(("any",), logs=("~/here/{session}*",)), {"HOME": str(tmp_path)}, session).files() == {}


def test_only_a_sessions_own_rows_leave_opencodes_database(tmp_path):
    (tmp_path / "opencode").mkdir()
    data = json.dumps({"modelID": "m", "tokens": {"input": 1, "output": 2, "reasoning": 3, "cache": {"read": 4}}})
    with closing(sqlite3.connect(tmp_path / "opencode/opencode.db")) as database:
        database.executescript(f"""
            CREATE TABLE session(id, parent_id, time_created);
            CREATE TABLE message(id, session_id, time_created, data);
            CREATE TABLE part(id, session_id, time_created, data);
            INSERT INTO session VALUES ('ours', NULL, 1), ('subagent', 'ours', 2), ('theirs', NULL, 3);
            INSERT INTO message SELECT 'of-' || id, id, time_created, '{data}' FROM session;
        """)
    log = OwnLog(BUILT_IN["opencode"], {"XDG_DATA_HOME": str(tmp_path)}, "ours")
    assert log.new_calls() == [("m", Tokens(1, 5, 4))] * 2
    rows = [json.loads(line)["id"] for line in log.files()["opencode.jsonl"]]
    assert rows == ["ours", "subagent", "of-ours", "of-subagent"]
    assert OwnLog(BUILT_IN["opencode"], {"XDG_DATA_HOME": str(tmp_path)}, "deleted").files() == {}
