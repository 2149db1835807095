"""What the log knows of a Secret: that it was set or cleared. Its value is kept elsewhere."""

import re
from datetime import datetime

from domain.errors import InvalidError
from domain.log import Aggregate, Event

SHORTEST, LONGEST = 4, 10_000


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


def _evolve(was_set: bool, event: SecretEvent, at: datetime) -> bool:
    return isinstance(event, SecretSet)


SECRET = Aggregate("secret", "Secret", SecretEvent, _evolve, False)
