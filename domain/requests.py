"""A request that came with an idempotency key, so that sending it again changes nothing."""

from datetime import datetime
from typing import Any

from domain.errors import RefusedError
from domain.log import Aggregate, Event


class RequestEvent(Event, frozen=True):
    pass


class RequestAnswered(RequestEvent, frozen=True, tag="request.answered"):
    """A request with an idempotency key was carried out."""

    fingerprint: str
    answer: Any


def evolve(_: None, event: RequestAnswered, at: datetime) -> RequestAnswered:
    return event


def repeat(earlier: RequestAnswered, fingerprint: str) -> Any:
    if earlier.fingerprint != fingerprint:
        raise RefusedError("This idempotency key was used for a different request. Send a new key.")
    return earlier.answer


REQUEST = Aggregate("request", "request", RequestEvent, evolve)
