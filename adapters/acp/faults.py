"""What an agent's complaint means. Agents send one as a JSON-RPC error, or as a message that ends the turn."""

import re
from datetime import datetime
from typing import Any

from adapters.acp.connection import RpcError
from adapters.acp.reset_time import reset_time
from domain.errors import HarmonicError, NeedsOperatorError, UnavailableError, WorkFailedError
from domain.text import one_line

AUTH_REQUIRED, _QUOTA, _OVERLOADED = -32000, -32003, -32004
_LONGEST_BANNER = 1000

_YOUR_LIMIT = r"you(['’]ve| have)? (hit|reached|exceeded|exhausted) your ([\w-]+ ){0,3}(limit|quota|capacity)"
_LIMIT = r"(usage|weekly|session|daily|monthly|\d+-hour) limit|(?<!disk )quota"
_REACHED = rf"({_LIMIT}) (has been |was )?(reached|exceeded|exhausted)"
_mentions_limit = re.compile(f"{_YOUR_LIMIT}|{_REACHED}|usage[ _]?limit", re.IGNORECASE).search
_announces_limit = re.compile(
    rf"\W*({_YOUR_LIMIT}|((claude|ai|codex|opus|sonnet|your) )*{_REACHED}(?! (?!resets|until|for|on|try)[a-z]))",
    re.IGNORECASE,
).match
_announces_error = re.compile(r"((api|fatal|internal) error|fatal|error|execution failed) ?:", re.IGNORECASE).match
_names_status = re.compile(r"(?:error:?|status:?|HTTP) ([45]\d\d)\b", re.IGNORECASE).search

# Gemini gives the provider's HTTP status as its code, and Claude a word as its `errorKind`.
_NOT_SIGNED_IN = (AUTH_REQUIRED, 401)
_PASSING = (_OVERLOADED, 429, 502, 503, 504, 529, "rate_limit", "server_error")


class QuotaError(UnavailableError):
    """The account has used up its allowance, until `reset_at` if the agent said when."""

    def __init__(self, reason: str, reset_at: datetime | None = None) -> None:
        super().__init__(reason)
        self.reset_at = reset_at


def from_error(error: RpcError, sign_in: str | None) -> HarmonicError:
    return _meaning(str(error), error.code, error.data, sign_in)


def from_last_words(words: str, sign_in: str | None = None, *, failed: bool = False) -> HarmonicError | None:
    """An answer may well speak of errors and limits. Unless we know that it `failed`, a complaint starts as one."""
    if failed:
        return _meaning(words.rpartition("\n\n")[2] or "it gave no reason", None, None, sign_in)
    if len(words) <= _LONGEST_BANNER and (_announces_error(words) or _announces_limit(words)):
        return _meaning(words, None, None, sign_in)
    return None


def _meaning(text: str, code: object, data: Any, sign_in: str | None) -> HarmonicError:
    said, start = one_line(text, 200), one_line(text, _LONGEST_BANNER)
    kind, status = data.get("errorKind") if isinstance(data, dict) else None, _names_status(start)
    signs = (code, kind, status and int(status[1]))
    if code == _QUOTA or _mentions_limit(start):
        reset_at = reset_time(one_line(text, 4000), data, datetime.now().astimezone())
        return QuotaError(f"The agent has reached its usage limit ({said}).", reset_at)
    if any(sign in _NOT_SIGNED_IN for sign in signs):
        how = f"`{sign_in}`" if sign_in else "its own command"
        return NeedsOperatorError(f"The agent is not signed in ({said}). Sign in with {how}.")
    if kind == "billing_error":
        return NeedsOperatorError(f"The agent's account cannot pay ({said}). Top it up, then Retry.")
    if any(sign in _PASSING for sign in signs):
        return UnavailableError(f"The agent's provider is not available ({said}).")
    return WorkFailedError(f"The agent reported an error ({said}).", text)
