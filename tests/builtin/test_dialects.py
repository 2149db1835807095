import contextlib
import re

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from domain.agent.dialects import DIALECTS, recognised, typed
from domain.agent.messages import Call
from domain.agent.speech import Speech

MARKUP = ["\n", "\r\n", "END", "END\n", '"', "'", "\\", "{", "}", "<<END", "\nCALL run x=1", '<|"|>', '<|"', "a:", " "]
MARKUP += ["<tool_call>", "</tool_call>", "<|tool_call>call:a{", "<function=a>", "<parameter=a>", "</parameter>", "é"]
texts = st.lists(st.sampled_from(MARKUP) | st.text(max_size=4), max_size=8).map("".join)
names = st.sampled_from(["path", "old", "new", "a_b", "replyTo"])
values = texts | st.integers() | st.booleans() | st.lists(texts, max_size=2) | st.dictionaries(names, texts, max_size=2)
calls = st.builds(Call, st.sampled_from(["run", "harmonic_get-task"]), st.dictionaries(names, values, max_size=3))
KINDS = {str: "string", int: "integer", bool: "boolean", list: "array", dict: "object"}
every_dialect = pytest.mark.parametrize("dialect", DIALECTS.values(), ids=DIALECTS)


@every_dialect
@given(st.lists(calls, min_size=1, max_size=2))
def test_calls_read_as_they_were_written(dialect, written):
    if dialect is DIALECTS["xml"]:  # It has no escapes, so a value cannot hold what ends one and starts the next.
        assume(not any(re.search(r"</parameter>\s*<parameter=", str(v)) for c in written for v in c.arguments.values()))
    words, read = dialect.read("\n".join(["I will look.", *map(dialect.write, written)]))
    schemas = [{"properties": {k: {"type": KINDS[type(v)]} for k, v in call.arguments.items()}} for call in written]
    assert words == "I will look."
    assert [Call(c.name, typed(c.arguments, schema)) for c, schema in zip(read, schemas, strict=True)] == written


@every_dialect
@given(texts, calls, st.integers(0, 200))
def test_any_text_is_read_or_refused_in_words(dialect, noise, call, cut):
    with contextlib.suppress(ValueError):
        words, read = dialect.read(text := dialect.write(call)[:cut] + noise)
        assert words in text
        assert all(one.name in text for one in read)


@every_dialect
@given(calls, st.integers(1, 9))
def test_a_stream_shows_its_words_and_thoughts_and_no_call_wherever_it_is_split(dialect, call, size):
    text, said, thought = f"<think>a < b</think>\nSee <b>.\n{dialect.write(call)}", [], []
    speech = Speech(dialect.openers, said.append, thought.append)
    for at in range(0, len(text), size):
        speech.hear(text[at : at + size])
    assert ("".join(said).strip(), "".join(thought)) == ("See <b>.", "a < b")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("call", "```\nCALL echo text='hi there'\n```"),
        ("gemma", '<|tool_call>call:echo{text: "hi there"}<tool_call|>'),
        ("json", '```json\n{"name": "echo", "arguments": {"text": "hi there"}}\n```'),
        ("json", '{"name": "echo", "parameters": {"text": "hi there"}}'),
        ("xml", "<function=echo><parameter=text>hi there</parameter></function>"),
    ],
)
def test_the_looser_forms_that_models_write_are_recognised(name, text):
    assert recognised(text, "echo") == name
    assert DIALECTS[name].read(text)[1] == [Call("echo", {"text": "hi there"})]


def test_json_that_is_only_shown_is_no_call():
    text = 'The file:\n```json\n{"name": "shop", "version": 1}\n```\n{ and so on'
    assert DIALECTS["json"].read(text) == (text, [])


@pytest.mark.parametrize(
    "text", ["CALL run command=rm -rf build", "CALL write content=<<END\nhalf", 'CALL a b="\\ud800"']
)
def test_half_a_call_is_never_run(text):
    with pytest.raises(ValueError, match="expected|surrogates"):
        DIALECTS["call"].read(text)
