"""What a secret looks like. Expressions are RE2's, which take linear time whatever a user writes."""

from collections.abc import Sequence
from typing import Annotated, Any

import re2
from msgspec import Meta

from domain.errors import InvalidError
from domain.log import Value
from domain.text import one_line

STORED = "stored-secret"
"""The id under which the value of a Secret is redacted."""

# Text is often JSON inside JSON, so each quote, space and slash may stand behind backslashes.
_GAP = r"(?:[ \t]|\\+t)"
_QUOTE = r"""(?:\\*["'])?"""
_BASE64 = r"[A-Za-z0-9+]|\\*/|\\+u002[bBfF]"
# A word also starts after an escape: of JSON, of a URL, or of a terminal's colours.
_WORD_START = r"(?:\b|_|\\[nrtbf]|\\u[0-9a-fA-F]{4}|%[0-9a-fA-F]{2}|\[[0-9;]{0,20}[mK])"
_AWS_SECRET_IS = (
    rf"(?i:secret[_ -]?access[_ -]?key|aws[_ -]?secret(?:[_ -]?key)?){_QUOTE}(?:{_GAP}|[:=>]){{1,40}}{_QUOTE}"
)
_ELLIPSIS = r"(?:…|\\+u2026)"

BASELINE = {
    "aws-access-key": r"((?:AKIA|ASIA)[A-Z0-9]{16,})",
    "aws-secret-key": rf"{_AWS_SECRET_IS}((?:{_BASE64}){{40,}})",
    "github-token": r"(gh[pousr]_[A-Za-z0-9]{20,}|github_pat_[A-Za-z0-9_]{20,})",
    "gitlab-token": r"(gl(?:pat|dt|rt|cbt|ptt|ft|oas|soat|imt|agent)-[\w-]{20,}(?:\.[0-9a-z]{2}\.[0-9a-z]{9})?)",
    # With no header before it, only a long word is taken for a token: "bearer authentication" is prose.
    "bearer-token": (
        rf"(?i:authorization){_QUOTE}(?:{_GAP}|[:=,]){{1,8}}{_QUOTE}(?i:bearer){_GAP}+((?:{_BASE64}|[._~-]){{8,}}=*)"
        rf"|(?i:bearer){_GAP}+((?:{_BASE64}|[._~-]){{16,}}=*)"
    ),
    "sk-api-key": rf"{_WORD_START}(sk-[\w-]{{20,}})",
}
"""Always on. What a group captures is the secret, and the text around it stays."""

ALWAYS = BASELINE | {
    "harmonic-key": r"(hm[ak]_[\w-]{43})",
    "shortened-key": (
        rf"((?:gh[pousr]_|glpat-|hm[ak]_)[\w-]{{4,42}}){_ELLIPSIS}|{_AWS_SECRET_IS}((?:{_BASE64}){{4,39}}){_ELLIPSIS}"
    ),
}
"""With Harmonic's own API keys and agents' keys, whose values it does not keep, and with keys that a title or a
summary cut short: a few missing characters can be guessed."""


class Pattern(Value, frozen=True, forbid_unknown_fields=True):
    """An added pattern. All that it matches is redacted."""

    id: Annotated[str, Meta(pattern=r"^[a-z0-9-]{1,64}\Z")]
    regex: Annotated[str, Meta(min_length=1, max_length=2000)]

    def compile(self) -> Any:
        options = re2.Options()
        options.log_errors, options.never_capture = False, True
        try:
            re2.compile(self.regex, options)  # As written, so that an error quotes nothing of ours.
        except re2.error as error:
            problem = one_line(error.args[0].decode(errors="replace"), 120)
            fix = "Write it for RE2, which has no lookaround and no backreferences."
            raise InvalidError(f"The pattern {self.id!r} is not valid ({problem}). {fix}") from None
        return re2.compile(f"(?m){self.regex}".encode(), options)


def vet(patterns: Sequence[Pattern], inherited: Sequence[Pattern]) -> None:
    taken = {STORED, *ALWAYS, *(pattern.id for pattern in inherited)}
    for pattern in patterns:
        if pattern.id in taken:
            raise InvalidError(f"A pattern is already called {pattern.id!r}. Choose another id.")
        if pattern.compile().search(b""):
            raise InvalidError(f"The pattern {pattern.id!r} matches empty text. Make it need at least one character.")
        taken.add(pattern.id)
