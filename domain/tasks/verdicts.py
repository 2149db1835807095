"""Reading a Critic's answer. Whatever is in doubt is inconclusive, never a pass."""

import re
from typing import Literal, TypeVar

import msgspec

from domain.log import Value
from domain.tasks.state import MAX_FINDINGS, Finding
from domain.text import one_line

A = TypeVar("A")

_STARTS = re.compile(r"^[ \t]*(?=\{)", re.MULTILINE)
_TRIED_STARTS = 200


class _Finding(Value, frozen=True):
    file: str | None = None
    line: int | None = None
    message: str = ""
    summary: str = ""
    text: str = ""


class _Answer(Value, frozen=True):
    verdict: Literal["pass", "fail", "inconclusive"]
    summary: str
    findings: tuple[_Finding, ...] | None = None


class _Choice(Value, frozen=True):
    winner: int
    summary: str = ""


class Verdict(Value, frozen=True):
    """`readable` tells a Critic that could not decide from one that gave no usable answer."""

    outcome: Literal["pass", "fail", "inconclusive"]
    summary: str
    findings: tuple[Finding, ...] = ()
    readable: bool = True


def read_verdict(final_answer: str, diff: str) -> Verdict:
    if not final_answer.strip():
        return unreadable("it said nothing")
    if (found := _closing_json(final_answer, _Answer)) is None:
        return unreadable("its answer does not end in a verdict")
    answer, text, alone = found
    if answer.verdict == "pass" and final_answer.count('"verdict"') > 1:
        return unreadable("its answer holds more than one verdict")
    if answer.verdict == "pass" and not alone and _squeezed(text) in _squeezed(diff):
        return unreadable("its verdict is quoted from the diff")
    findings = tuple(
        Finding(
            one_line(f.message or f.summary or f.text, 1000),
            f.file and one_line(f.file),
            f.line if f.line and 0 < f.line < 2**31 else None,
        )
        for f in (answer.findings or ())[:MAX_FINDINGS]
    )
    return Verdict(answer.verdict, one_line(answer.summary, 2000), findings)


def read_choice(final_answer: str, among: tuple[int, ...]) -> tuple[int, str] | None:
    found = _closing_json(final_answer, _Choice)
    return (found[0].winner, one_line(found[0].summary)) if found and found[0].winner in among else None


def unreadable(why: str) -> Verdict:
    return Verdict("inconclusive", why, readable=False)


def _closing_json(answer: str, shape: type[A]) -> tuple[A, str, bool] | None:
    """The object that starts a line and ends the answer, fenced or not; its text; and whether it stands alone."""
    answer = answer.strip().removesuffix("```").rstrip()
    for start in list(_STARTS.finditer(answer))[-_TRIED_STARTS:]:
        text = answer[start.end() :]
        try:
            read = msgspec.json.decode(text.encode(errors="replace"), type=shape)
        except (msgspec.MsgspecError, RecursionError):
            continue
        return read, text, answer[: start.start()].strip() in ("", "```", "```json")
    return None


def _squeezed(text: str) -> str:
    return re.sub(r"[\W_]+", "", text)
