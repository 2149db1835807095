"""What an agent's complaint means. Agents send one as a JSON-RPC error, or as a message that ends the turn."""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta, tzinfo
from typing import Any
from zoneinfo import ZoneInfo

from adapters.acp.connection import RpcError
from domain.errors import HarmonicError, NeedsOperatorError, UnavailableError, WorkFailedError
from domain.text import one_line

AUTH_REQUIRED, _QUOTA, _OVERLOADED = -32000, -32003, -32004
_LONGEST_BANNER = 1000
_FURTHEST_RESET = timedelta(days=400)

_YOUR_LIMIT = r"you(['’]ve| have)? (hit|reached|exceeded|exhausted) your ([\w-]+ ){0,3}(limit|quota|capacity)"
_LIMIT = r"(usage|weekly|session|daily|monthly|\d+-hour) limit|(?<!disk )quota"
_REACHED = rf"({_LIMIT}) (has been |was )?(reached|exceeded|exhausted)"
_mentions_limit = re.compile(f"{_YOUR_LIMIT}|{_REACHED}|usage[ _]?limit", re.IGNORECASE).search
_announces_limit = re.compile(
    rf"\W*({_YOUR_LIMIT}|((claude|ai|codex|opus|sonnet|your) )*{_REACHED}(?! (?!resets|until|for|on|try)[a-z]))",
    re.IGNORECASE,
).match
_announces_error = re.compile(r"((api|fatal|internal) error|fatal|error|execution failed) ?:", re.IGNORECASE).match
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_SECONDS = {"d": 86400, "h": 3600, "m": 60, "s": 1}
_CUE = r"(?:resets?|try again|retry)\s+"
_SPAN = r"(\d{1,7}(?:\.\d+)?)\s*(d|h|m(?!s)|s)[a-z]*"
_CLOCK = (
    rf"{_CUE}(?:at |on )?(?:(?P<month>{'|'.join(_MONTHS)})\w* (?P<day>\d\d?)\w*,? (?:(?P<year>\d{{4}}),? )?(?:at )?)?"
    r"(?P<hour>\d\d?)(?=:|\s*[ap]m)(?::(?P<minute>\d\d))?\s*(?P<half>[ap]m)?(?:\s*\(?(?P<zone>UTC|\w+/[\w/+-]+))?"
)


class QuotaError(UnavailableError):
    """The account has used up its allowance, until `reset_at` if the agent said when."""

    def __init__(self, reason: str, reset_at: datetime | None = None) -> None:
        super().__init__(reason)
        self.reset_at = reset_at


def from_error(error: RpcError, sign_in: str | None) -> HarmonicError:
    said = one_line(str(error), 200)
    if error.code == _QUOTA or _mentions_limit(one_line(str(error), _LONGEST_BANNER)):
        return _quota(str(error), error.data)
    if error.code == AUTH_REQUIRED:
        how = f"`{sign_in}`" if sign_in else "its own command"
        return NeedsOperatorError(f"The agent is not signed in ({said}). Sign in with {how}.")
    if error.code == _OVERLOADED:
        return UnavailableError(f"The agent's provider is not available ({said}).")
    return WorkFailedError(f"The agent reported an error ({said}).", str(error))


def from_last_words(words: str) -> HarmonicError | None:
    """An answer may well speak of errors and limits. A complaint is short, and starts as one."""
    if len(words) > _LONGEST_BANNER:
        return None
    failed = _announces_error(words)
    if _mentions_limit(words) if failed else _announces_limit(words):
        return _quota(words, None)
    return WorkFailedError(f"The agent reported an error ({one_line(words, 200)}).", words) if failed else None


def _quota(text: str, data: Any) -> QuotaError:
    reason = f"The agent has reached its usage limit ({one_line(text, 200)})."
    return QuotaError(reason, reset_time(one_line(text, 4000), data, datetime.now().astimezone()))


def reset_time(text: str, data: Any, now: datetime) -> datetime | None:
    """A time that names no zone is in the zone of `now`, since the agent runs on this machine."""
    stamps = [data.get("resetAt"), data.get("resetsAt")] if isinstance(data, dict) else []
    stamps += re.findall(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z| ?UTC|[+-]\d\d:?\d\d)?", text)
    stamps += re.findall(r"(?:\||resets?_?at\W{1,4}|resets? at )(\d{10}(?:\d{3})?)\b", text, re.IGNORECASE)
    readings = [(_stamp, str(stamp)) for stamp in stamps if stamp] + [(_after, text), (_on_the_clock, text)]
    for read, source in readings:
        with suppress(ValueError, OverflowError, OSError, KeyError):  # No such date or zone: try the next.
            if (found := read(source, now)) and abs(found - now) < _FURTHEST_RESET:
                return found.astimezone(UTC)
    return None


def _stamp(stamp: str, now: datetime) -> datetime:
    if re.fullmatch(r"[\d.]+", stamp):
        return datetime.fromtimestamp(float(stamp) / (1000 if float(stamp) > 1e11 else 1), UTC)
    found = datetime.fromisoformat(re.sub(" ?UTC", "Z", stamp))
    return found.replace(tzinfo=found.tzinfo or now.tzinfo)


def _after(text: str, now: datetime) -> datetime | None:
    if not (found := re.search(rf"{_CUE}(?:in|after) ((?:{_SPAN}(?:,| and)? ?)+)", text.lower())):
        return None
    return now + timedelta(seconds=sum(float(n) * _SECONDS[unit] for n, unit in re.findall(_SPAN, found[1])))


def _on_the_clock(text: str, now: datetime) -> datetime | None:
    if not (found := re.search(_CLOCK, text, re.IGNORECASE)):
        return None
    zone: tzinfo | None = ZoneInfo(found["zone"]) if found["zone"] else now.tzinfo
    hour = int(found["hour"])
    if half := found["half"]:
        hour = hour % 12 + (12 if half.lower() == "pm" else 0)
    then = now.astimezone(zone).replace(hour=hour, minute=int(found["minute"] or 0), second=0, microsecond=0)
    just_now = now - timedelta(minutes=1)
    if not found["month"]:
        return then if then > just_now else then + timedelta(days=1)
    then = then.replace(int(found["year"] or then.year), _MONTHS.index(found["month"].lower()) + 1, int(found["day"]))
    return then if found["year"] or then > now - timedelta(days=2) else then.replace(then.year + 1)
