"""When a usage limit ends, from whatever the agent says of it."""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta, tzinfo
from typing import Any
from zoneinfo import ZoneInfo

_FURTHEST_RESET = timedelta(days=400)
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_SECONDS = {"d": 86400, "h": 3600, "m": 60, "s": 1}
_CUE = r"(?:resets?|try again|retry)\s+"
_SPAN = r"(\d{1,7}(?:\.\d+)?)\s*(d|h|m(?!s)|s)[a-z]*"
_CLOCK = (
    rf"{_CUE}(?:at |on )?(?:(?P<month>{'|'.join(_MONTHS)})\w* (?P<day>\d\d?)\w*,? (?:(?P<year>\d{{4}}),? )?(?:at )?)?"
    r"(?P<hour>\d\d?)(?=:|\s*[ap]m)(?::(?P<minute>\d\d))?\s*(?P<half>[ap]m)?(?:\s*\(?(?P<zone>UTC|\w+/[\w/+-]+))?"
)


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
