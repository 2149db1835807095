import json
from itertools import pairwise
from urllib.parse import quote

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from adapters.exports.bundle import secrets_in
from adapters.redaction import REACH, Redactor, without
from domain.exports.patterns import Pattern
from domain.exports.secrets import in_environment
from domain.text import one_line

BODY = "Zq8xK2mW9vB4nT7cR1yL6hD3fJ5gS0aE4uPo"
STORED = 'pä55 "w\\o/rd"\n<😀>'
SECRETS = [
    ("", "AKIA" + BODY[:16].upper(), "aws-access-key"),
    ("aws_secret_access_key = ", f"{BODY}/+9z", "aws-secret-key"),
    ('"SecretAccessKey": "', f"{BODY}/+9z", "aws-secret-key"),
    ("", f"ghs_{BODY}", "github-token"),
    ("", f"github_pat_11{BODY}_{BODY}", "github-token"),
    ("", f"glpat-{BODY[:20]}", "gitlab-token"),
    ("Authorization: Bearer ", "abc12345", "bearer-token"),
    ("bearer ", f"eyJ{BODY}.{BODY}-_.{BODY}==", "bearer-token"),
    ("", f"sk-ant-api03-{BODY}_-x", "sk-api-key"),
    ("", f"hmk_{BODY}-_45678", "harmonic-key"),
    ("", STORED, "stored-secret"),
    ("", 'pin = "4711"', "pin"),
]
REDACTOR = Redactor([Pattern("pin", r'pin\s=\s"\d+"')], [STORED])

secrets = st.sampled_from(SECRETS)
prose = st.text(' \n\t"\\/é😀{}:,\0', max_size=8)


def redacted(name, data, ends=(), redactor=REDACTOR):
    chunks = [data[start:end] for start, end in pairwise([0, *sorted(ends), len(data)]) if start < end]
    return b"".join(without(chunks, secrets_in(redactor, name, chunks)))


def update(kind, **fields):
    return {"method": "session/update", "params": {"update": {"sessionUpdate": kind, **fields}}}


VOICES = {
    "message": lambda text: update("agent_message_chunk", content={"type": "text", "text": text}),
    "stderr": lambda text: {"harmonic": {"kind": "stderr", "text": text}},
    "terminal": lambda text: update("tool_call_update", toolCallId="1", _meta={"terminal_output": {"data": text}}),
    "tool": lambda text: update("tool_call_update", toolCallId="2", content=[{"content": {"text": text}}]),
}


def text_in(value):
    if isinstance(value, dict):
        return "".join(part if key in ("text", "data") else text_in(part) for key, part in value.items())
    return "".join(map(text_in, value)) if isinstance(value, list) else ""


@pytest.mark.parametrize(("lead", "secret", "name"), SECRETS)
@pytest.mark.parametrize("before", ["", "KEY=", "one\\n", "\x1b[1;32m", "\\u001b[0m", "key%3D", "MY_"])
def test_a_secret_is_replaced_and_what_is_around_it_stays(before, lead, secret, name):
    assert REDACTOR.text(f"{before}{lead}{secret} after") == f"{before}{lead}[REDACTED:{name}] after"


@pytest.mark.parametrize(
    "text",
    [
        "task-412-fix-login",
        "harmonic/task-412-fix-login-for-users-with-long-names risk-assessment-of-the-new-disk-layout",
        "Use bearer authentication. The bearer of bad news; Authorization: Bearer $TOKEN",
        "pip install sk-learn; ghp_short; aws_secret_access_key = os.environ['KEY']",
        "commit 3f786850e387550fdab836ed7e6dc881de23001b",
    ],
)
def test_ordinary_text_is_left_alone(text):
    assert REDACTOR.text(text) == text


@pytest.mark.parametrize("spell", [json.dumps, lambda v: json.dumps(json.dumps(v)), lambda v: quote(v, safe="")])
def test_a_stored_value_is_found_however_it_was_escaped(spell):
    assert REDACTOR.text(spell(STORED)).strip('"\\') == "[REDACTED:stored-secret]"


def test_a_match_of_one_pattern_leaves_no_part_of_another():
    redactor = Redactor([Pattern("lead", r"token=\w{8}")], [f"{BODY}!and more"])
    assert redactor.text(f"token=ghp_{BODY}!and more.") == "[REDACTED:lead]."


@given(secrets, st.integers(-150, 10), st.lists(st.integers(-150, 150), max_size=4))
def test_where_a_streams_chunks_end_makes_no_difference(found, shift, ends):
    lead, secret, name = found
    # A window is settled up to REACH before its end, so a secret is put at both of those places.
    places = (2 * REACH + shift, REACH - 200)
    text = "".join(f"{'.' * gap} {lead}{{0}} task-412-fix-login-for-everyone " for gap in places)
    data = text.format(secret).encode()
    assert redacted("output.log", data, [3 * REACH + end for end in ends]) == text.format(f"[REDACTED:{name}]").encode()


@given(secrets, prose, prose, st.booleans(), st.sampled_from([None, 2]), st.lists(st.integers(0, 200), max_size=3))
def test_redacted_json_says_what_the_redacted_text_would(found, before, after, ascii_only, indent, ends):
    lead, secret, name = found

    def document(shown):
        text = f"{before} {lead}{shown} {after}"
        return {"n": 1.5, "list": [text, None], text: {"plain": before}}

    data = json.dumps(document(secret), ensure_ascii=ascii_only, indent=indent).encode()
    assert json.loads(redacted("log.json", data, ends)) == document(f"[REDACTED:{name}]")


@settings(max_examples=300)
@given(secrets, prose, st.sampled_from(list(VOICES)), st.lists(st.integers(0, 70)), st.lists(st.integers(0, 1500)))
def test_a_secret_said_in_any_pieces_is_redacted_once(found, before, voice, splits, ends):
    lead, secret, name = found
    text = f"{before} {lead}{secret} and so on"
    pieces = [text[start:end] for start, end in pairwise([0, *sorted(splits), None])]
    aside = update("agent_thought_chunk", content={"type": "text", "text": "hm"})
    data = "".join(f"{json.dumps(VOICES[voice](piece))}\n{json.dumps(aside)}\n" for piece in pieces).encode()

    lines = [json.loads(line) for line in redacted("transcript.jsonl", data, ends).splitlines()]

    assert text_in(lines[::2]) == f"{before} {lead}[REDACTED:{name}] and so on"
    assert lines[1::2] == [aside] * len(pieces)


@pytest.mark.parametrize(
    ("regex", "before", "after"),
    [
        ("password=.*", {"a": "password=x y", "b": "kept"}, {"a": "[REDACTED:x]", "b": "kept"}),
        (
            r"^KEY=\S+$",
            {"a": "KEY=1", "b": "x\nKEY=2\nMY KEY=3"},
            {"a": "[REDACTED:x]", "b": "x\n[REDACTED:x]\nMY KEY=3"},
        ),
        (r'"token": "[^"]+"', {"token": "abc", "b": "kept"}, {"token": "[REDACTED:x]", "b": "kept"}),
        (r"\d{16}", {"card": 4111111111111111, "n": 7}, {"card": "[REDACTED:x]", "n": 7}),
        (r"(?s)BEGIN.*?END", ["BEGIN\na\\\nEND.", "BEGIN", "END"], ["[REDACTED:x].", "BEGIN", "END"]),
        ("nothing", ["a\nothing"], ["a\nothing"]),
    ],
)
def test_an_added_pattern_matches_what_json_says_and_cannot_break_it(regex, before, after):
    data = f"{json.dumps(before)}\n{{}}\n".encode() * 2
    lines = redacted("log.jsonl", data, redactor=Redactor([Pattern("x", regex)])).splitlines()
    assert list(map(json.loads, lines)) == [after, {}] * 2


def test_a_line_that_is_not_json_is_redacted_as_text():
    data = f'{{}}\nBearer {BODY}\n{{"a": "\udcff ghp_{BODY}", "cut": "ghp_{BODY}'.encode(errors="surrogateescape")
    assert redacted("transcript.jsonl", data) == (
        b'{}\nBearer [REDACTED:bearer-token]\n{"a": "\xff [REDACTED:github-token]", "cut": "[REDACTED:github-token]'
    )


def test_the_first_half_of_a_secret_is_remembered_through_any_number_of_tool_calls():
    tools = [update("tool_call", toolCallId=str(n), content=[{"content": {"text": "x" * 5000}}]) for n in range(1500)]
    messages = [VOICES["message"](f"ghp_{BODY[:9]}"), *tools, VOICES["message"](BODY[9:])]
    data = "".join(f"{json.dumps(message)}\n" for message in messages).encode()
    first, *_, last = redacted("transcript.jsonl", data, range(0, len(data), 1 << 20)).splitlines()
    assert (text_in(json.loads(first)), text_in(json.loads(last))) == ("[REDACTED:github-token]", "")


def test_a_stored_value_that_a_title_cut_short_is_redacted_too():
    redactor = Redactor(values=[BODY, "x/" * 5000])
    assert redactor.text(one_line(f"Use {BODY} to sign in", 35)) == "Use [REDACTED:stored-secret]"
    assert redactor.text(f"{BODY[:10]} and so on…") == f"{BODY[:10]} and so on…"


@pytest.mark.parametrize(
    ("lead", "key"), [("", f"glpat-{BODY[:20]}"), ("", f"hmk_{BODY}-_45678"), ("aws_secret = ", f"{BODY}/+9z")]
)
def test_a_key_that_lost_its_last_characters_to_a_summary_is_redacted(lead, key):
    summary = one_line(f"{lead}{key} works", len(lead + key))
    assert json.loads(redacted("ticket.json", json.dumps([summary]).encode())) == [f"{lead}[REDACTED:shortened-key]…"]


def test_credentials_in_the_environment_are_told_from_its_other_values():
    environment = {
        "GEMINI_API_KEY": f"AIza{BODY}\n",
        "HTTPS_PROXY": "http://me:pa55-w0rd@proxy:3128",
        "DATABASE_URL": "postgresql://postgres:postgres@localhost/app",
        "OPENAI_API_KEY": "none",
        "TOKEN_FILE": "/run/secrets/token",
        "PATH": "/usr/local/bin",
    }
    assert list(in_environment(environment)) == [f"AIza{BODY}", "pa55-w0rd"]
