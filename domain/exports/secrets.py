"""What the log knows of a Secret: that it was set or cleared. Its value is kept elsewhere."""

import re
from collections.abc import Iterator, Mapping
from datetime import datetime

from domain.errors import InvalidError
from domain.log import Aggregate, Event

SHORTEST, LONGEST = 4, 10_000
_SHORTEST_IN_ENVIRONMENT = 8
_CREDENTIAL = re.compile(r"SECRET|PASSW(OR)?D|API_?KEY|(^|_)(KEY|PAT|PASS)$|TOKEN$|BEARER", re.IGNORECASE)
_NAMES_A_FILE = re.compile(r"_(FILE|PATH|DIR)$", re.IGNORECASE)
_URL_PASSWORD = re.compile(r"://[^/\s:@]*:([^/\s]+)@")


class SecretEvent(Event, frozen=True):
    name: str
    workspace: str | None


class SecretSet(SecretEvent, frozen=True, tag="secret.set"):
    """A Secret was given a value."""


class SecretCleared(SecretEvent, frozen=True, tag="secret.cleared"):
    """A Secret's value was destroyed."""


def valid_name(name: str) -> str:
    if not re.fullmatch(r"\w[\w.:/-]{0,127}", name, re.ASCII):
        # The text is not repeated: it may be the value, typed in the wrong place.
        raise InvalidError("That cannot be a Secret's name. Use letters, digits and '_', as in FORGEJO_TOKEN.")
    return name


def valid_value(typed: str) -> str:
    """Without what a paste or an editor adds around it."""
    value = typed.removeprefix("\ufeff").strip()
    if not SHORTEST <= len(value) <= LONGEST:
        raise InvalidError(f"A Secret has {SHORTEST} to {LONGEST:,} characters, not {len(value):,}. Check the value.")
    if re.search("[\0\ud800-\udfff]", value):
        raise InvalidError("A Secret must be text. Send it as UTF-8.")
    return value


def names_a_credential(variable: str) -> bool:
    return bool(_CREDENTIAL.search(variable)) and not _NAMES_A_FILE.search(variable)


def in_environment(environment: Mapping[str, str]) -> Iterator[str]:
    """The credentials among variables. A short value or a plain word is a switch or a placeholder."""
    for name, text in environment.items():
        for value in (*([text.strip()] if names_a_credential(name) else []), *_URL_PASSWORD.findall(text)):
            if _SHORTEST_IN_ENVIRONMENT <= len(value) <= LONGEST and not re.fullmatch("[a-z]{,12}", value):
                yield value.encode(errors="replace").decode()


def _evolve(was_set: bool, event: SecretEvent, at: datetime) -> bool:
    return isinstance(event, SecretSet)


SECRET = Aggregate("secret", "Secret", SecretEvent, _evolve, False)
