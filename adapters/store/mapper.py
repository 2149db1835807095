"""Entries to stored bytes and back."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any

import msgspec
from eventsourcing.persistence import Mapper, StoredEvent

from domain.catalog import TOPICS
from domain.errors import InvalidError, NeedsOperatorError
from domain.log import Entry, Event

Stored = tuple[int, str, int, str, bytes]
"""A row of the log: position, stream, version, topic and state."""


class _Envelope(msgspec.Struct):
    v: int
    at: datetime
    actor: str
    cause: int | None
    correlation: str
    data: msgspec.Raw


class EntryMapper(Mapper[str]):
    def __init__(self, topics: Mapping[str, type[Event]] = TOPICS) -> None:
        self._topics = topics
        self._envelope = msgspec.json.Decoder(_Envelope)
        self._decoders = {topic: msgspec.json.Decoder(event) for topic, event in topics.items()}

    def to_stored_event(self, entry: Any) -> StoredEvent:
        event = entry.event
        try:
            data = msgspec.Raw(msgspec.json.encode(event))
        except UnicodeEncodeError:
            raise InvalidError("The text holds half of a surrogate pair. Send valid Unicode.") from None
        envelope = _Envelope(event.version, entry.at, entry.actor, entry.cause, entry.correlation, data)
        return StoredEvent(entry.stream, entry.version, event.topic(), msgspec.json.encode(envelope))

    def to_domain_event(self, stored: StoredEvent) -> Any:
        return self.entry(0, str(stored.originator_id), stored.originator_version, stored.topic, stored.state)

    def entry(self, position: int, stream: str, version: int, topic: str, state: bytes) -> Entry:
        try:
            held = self._envelope.decode(state)
            event = self._event(topic, held)
        except (msgspec.DecodeError, UnicodeDecodeError, TypeError) as error:
            raise NeedsOperatorError(
                f"Event {position} cannot be read ({error}). Run `harmonic audit verify`."
            ) from None
        return Entry(position, stream, version, event, held.at, held.actor, held.cause, held.correlation)

    def _event(self, topic: str, held: _Envelope) -> Event:
        kind = self._topics.get(topic)
        if kind is None or held.v > kind.version:
            raise NeedsOperatorError(f"The log holds {topic} v{held.v}, from a newer Harmonic. Upgrade this one.")
        if held.v == kind.version:
            return self._decoders[topic].decode(held.data)
        data = msgspec.json.decode(held.data)
        for version in range(held.v, kind.version):
            data = kind.upcast(version, data)
        return msgspec.convert(data, kind)
