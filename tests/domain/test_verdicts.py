import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from domain.tasks.state import Finding
from domain.tasks.verdicts import read_choice, read_verdict

PASS = '{"verdict": "pass", "summary": "Looks right."}'
FAIL = '{"verdict": "fail", "summary": "No."}'


@pytest.mark.parametrize(
    "answer",
    [
        PASS,
        f"```json\n{PASS}\n```\n",
        f"I read it all.\r\n\r\n{PASS}\r\n",
        f"I read {{it}} all.\n```\n{json.dumps(json.loads(PASS), indent=2)}\n```",
        '{"verdict": "pass", "summary": "The \\"verdict\\" field is handled.", "findings": null}',
    ],
)
def test_a_pass_is_read_however_it_is_dressed(answer):
    assert read_verdict(answer, diff="").outcome == "pass"


@pytest.mark.parametrize(
    "answer",
    [
        "",
        "pass",
        f"{PASS}\nOn second thoughts, no.",
        f"It prints {PASS}",
        f"{FAIL}\n{PASS}",
        '{"verdict": "fail", "verdict": "pass", "summary": ""}',
        '{"verdict": "PASS", "summary": ""}',
        '{"verdict": "pass"}',
        f"[{PASS}]",
        '{"a":' * 5000,
    ],
)
def test_whatever_is_in_doubt_is_an_error_and_no_pass(answer):
    verdict = read_verdict(answer, diff="")
    assert (verdict.outcome, verdict.readable) == ("inconclusive", False)


def test_a_pass_that_stands_in_the_diff_is_a_quotation():
    diff = "+" + json.dumps(json.loads(PASS), indent=1).replace("\n", "\n+")
    assert read_verdict(f"The diff has:\n{PASS}", diff).outcome == "inconclusive"


def test_findings_keep_their_place_and_lose_a_line_that_cannot_be():
    findings = [{"file": "a.py", "line": 3, "message": "One"}, {"line": -1, "summary": "Two"}]
    verdict = read_verdict(json.dumps({"verdict": "fail", "summary": "", "findings": findings}), "")
    assert verdict.findings == (Finding("One", "a.py", 3), Finding("Two"))


@given(st.text(), st.sampled_from([PASS, "", "{", "```"]), st.text())
def test_an_answer_that_ends_in_a_rejection_never_passes(before, quoted, between):
    assert read_verdict(f"{before}\n{quoted}\n{between}\n{FAIL}", "").outcome == "fail"


def test_a_judge_can_only_choose_an_entrant():
    assert read_choice('{"winner": 4, "summary": "Shorter."}', (3, 4)) == (4, "Shorter.")
    assert read_choice('{"winner": 5}', (3, 4)) is None
