"""Who may call, besides the holder of the operator's token.

The log names each credential by a random id. What proves one is kept apart, under that id.
"""

import re
from datetime import datetime

from msgspec.structs import replace

from domain.errors import InvalidError, RefusedError, unknown
from domain.log import Aggregate, Event, Events, Value
from domain.setup.commands import valid_name

MAX_KEYS = 200
PASSWORD_LENGTHS = range(8, 1025)


class ApiKey(Value, frozen=True):
    id: str
    name: str
    read_only: bool
    created_at: datetime


class Granted(Value, frozen=True):
    keys: dict[str, ApiKey]
    password: str | None = None
    """The password's id."""
    password_changes: int = 0
    """A browser stays signed in only while this stays as it was."""

    @property
    def ids(self) -> list[str]:
        return [key.id for key in self.keys.values()] + ([self.password] if self.password else [])


class CredentialEvent(Event, frozen=True):
    pass


class KeyAdded(CredentialEvent, frozen=True, tag="key.added"):
    """An API key was made."""

    id: str
    name: str
    read_only: bool


class KeyRevoked(CredentialEvent, frozen=True, tag="key.revoked"):
    """An API key no longer opens anything."""

    name: str


class PasswordSet(CredentialEvent, frozen=True, tag="password.set"):
    """The operator has a new password."""

    id: str


class PasswordCleared(CredentialEvent, frozen=True, tag="password.cleared"):
    """Nobody can sign in by password."""


def add_key(granted: Granted, key_id: str, name: str, read_only: bool) -> Events:
    valid_name(name)
    if name in granted.keys:
        raise RefusedError(f"There is a key named {name} already. Revoke it first, or choose another name.")
    if len(granted.keys) >= MAX_KEYS:
        raise RefusedError(f"There can be {MAX_KEYS} keys. Revoke one that is no longer used.")
    return [KeyAdded(key_id, name, read_only)]


def revoke_key(granted: Granted, name: str) -> Events:
    if name not in granted.keys:
        raise unknown("key", name, granted.keys, "`harmonic key list` shows those there are.")
    return [KeyRevoked(name)]


def set_password(granted: Granted, password_id: str) -> Events:
    return [PasswordSet(password_id)]


def clear_password(granted: Granted) -> Events:
    return [PasswordCleared()] if granted.password else []


def require_usable(password: str) -> None:
    if len(password) not in PASSWORD_LENGTHS:
        least, most = PASSWORD_LENGTHS[0], PASSWORD_LENGTHS[-1]
        raise InvalidError(f"A password has {least} to {most:,} characters. A few unrelated words make a good one.")
    if re.search(r"[\x00-\x1f]", password):
        raise InvalidError("A password cannot hold a line break or a control character. Send one line.")


def evolve(granted: Granted, event: CredentialEvent, at: datetime) -> Granted:
    match event:
        case KeyAdded():
            return replace(granted, keys=granted.keys | {event.name: ApiKey(event.id, event.name, event.read_only, at)})
        case KeyRevoked():
            return replace(granted, keys={name: key for name, key in granted.keys.items() if name != event.name})
    password = event.id if isinstance(event, PasswordSet) else None
    return replace(granted, password=password, password_changes=granted.password_changes + 1)


CREDENTIALS = Aggregate("credentials", "credentials", CredentialEvent, evolve, Granted({}))
