"""What a service answered, and what that means."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from email.utils import mktime_tz, parsedate_tz
from typing import TypeVar

import msgspec

from domain.errors import UnavailableError
from domain.text import one_line

T = TypeVar("T")

_UNTOLD_WAIT_SECONDS = 60
_LONGEST_WAIT_SECONDS = 3600
_EXPLAINING = ("message", "errorMessages", "errors", "error", "error_description")


@dataclass(frozen=True)
class Reply:
    """`headers` ignores case. `next` is where its Link header says the next page is."""

    service: str
    status: int
    headers: Mapping[str, str]
    content: bytes
    next: str | None
    secret: str

    def read(self, shape: type[T]) -> T:
        try:
            return msgspec.json.decode(self.content, type=shape)
        except (msgspec.DecodeError, UnicodeError) as error:
            cause = self._safe(str(error))
            raise UnavailableError(f"{self.service} did not answer as its API does ({cause}). Check its URL.") from None

    @property
    def message(self) -> str:
        """The service's own explanation, in one line and without the credential."""
        try:
            body = msgspec.json.decode(self.content, type=dict[str, object])
        except (msgspec.DecodeError, UnicodeError):
            return ""
        return self._safe(" ".join(word for key in _EXPLAINING for word in _words(body.get(key))))

    def rate_limit(self, now: float) -> float | None:
        """How many seconds it tells us to wait. GitHub says so with 403 as well as 429."""
        if self.status not in (403, 429):
            return None
        after = self.headers.get("retry-after", "")
        spent = "0" in (self.headers.get("x-ratelimit-remaining"), self.headers.get("ratelimit-remaining"))
        reset = self.headers.get("x-ratelimit-reset") or self.headers.get("ratelimit-reset", "")
        if re.fullmatch(r"\d+(\.\d+)?", after):
            wait = float(after)
        elif date := parsedate_tz(after):
            wait = mktime_tz(date) - now
        elif spent and reset.isdecimal():
            wait = float(reset) - now + 1
        elif self.status == 429 or spent or "rate limit" in self.message.casefold():
            wait = _UNTOLD_WAIT_SECONDS
        else:
            return None
        return min(max(wait, 0), _LONGEST_WAIT_SECONDS)

    def _safe(self, text: str) -> str:
        return one_line(text.replace(self.secret, "[token]") if self.secret else text, 240)


def _words(value: object) -> list[str]:
    if isinstance(value, dict):
        value = [value["message"]] if "message" in value else list(value.values())
    if isinstance(value, list):
        return [word for item in value for word in _words(item)]
    return [value] if isinstance(value, str) else []
