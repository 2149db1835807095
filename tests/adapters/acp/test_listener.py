import msgspec
import pytest

from adapters.acp.listener import Listener
from domain.archive import PREVIEW_CHARACTERS


def hear(listener, kind, **fields):
    listener.hear(msgspec.Raw(msgspec.json.encode({"update": {"sessionUpdate": kind, **fields}})))


def say(listener, text):
    hear(listener, "agent_message_chunk", content={"type": "text", "text": text})


@pytest.mark.parametrize(
    ("calls", "repeats"),
    [("", 0), ("a", 1), ("aaaa", 4), ("aaab", 1), ("xababab", 3), ("abcabcab", 2), ("atbtctdt", 1), ("abcde" * 3, 1)],
)
def test_repeats_count_one_call_or_a_short_cycle(calls, repeats):
    listener = Listener()
    for number, command in enumerate(calls):
        hear(listener, "tool_call", toolCallId=str(number), title="Terminal", rawInput={}, status="pending")
        hear(listener, "tool_call_update", toolCallId=str(number), rawInput={"command": command})
        hear(listener, "tool_call_update", toolCallId=str(number), status="completed")
    assert listener.repeats.count == repeats


def test_calls_whose_arguments_are_not_known_yet_are_not_alike():
    listener = Listener()
    for number in range(10):
        hear(listener, "tool_call", toolCallId=str(number), title="Read", rawInput={}, status="pending")
    assert listener.repeats.count == 0


def test_different_edits_of_one_file_are_not_alike():
    listener = Listener()
    for number in range(10):
        edit = {"type": "diff", "path": "a.py", "newText": str(number)}
        hear(listener, "tool_call", toolCallId=str(number), title="Edit a.py", content=[edit], status="completed")
    assert listener.repeats.count == 1


def test_last_words_follow_the_last_tool_call_and_are_capped():
    listener = Listener()
    say(listener, '{"verdict": "pass"}')
    hear(listener, "tool_call", toolCallId="1", title="Read")
    hear(listener, "agent_thought_chunk", content={"type": "text", "text": "Hmm."})
    say(listener, "It ")
    say(listener, "fails.")
    assert listener.take_words() == "It fails."
    for _ in range(20):
        say(listener, "é" * PREVIEW_CHARACTERS)
    assert listener.take_words() == "é" * PREVIEW_CHARACTERS
