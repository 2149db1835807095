"""Whether a Workspace's tracker is being polled, and how that goes. A poll that changes nothing records nothing."""

from datetime import datetime

from msgspec.structs import replace

from domain.log import Aggregate, Event, Events, Value


class Polling(Value, frozen=True):
    """Each change of settings starts a new `round`, and the job of the round before stops."""

    round: int = 0
    problem: str | None = None


class PollingEvent(Event, frozen=True):
    pass


class PollingBegan(PollingEvent, frozen=True, tag="tracker.polling_began"):
    """The tracker was turned on, or its settings changed."""

    round: int


class PollFailed(PollingEvent, frozen=True, tag="tracker.poll_failed"):
    """A poll failed, and changed nothing."""

    reason: str


class PollRecovered(PollingEvent, frozen=True, tag="tracker.poll_recovered"):
    """Polls work again."""


def evolve(polling: Polling, event: PollingEvent, at: datetime) -> Polling:
    if isinstance(event, PollingBegan):
        return replace(polling, round=event.round)
    return replace(polling, problem=event.reason if isinstance(event, PollFailed) else None)


def begin(polling: Polling) -> Events:
    return [PollingBegan(polling.round + 1)]


def report(polling: Polling, problem: str | None) -> Events:
    if problem == polling.problem:
        return []
    return [PollFailed(problem) if problem else PollRecovered()]


POLLING = Aggregate("tracker", "tracker", PollingEvent, evolve, Polling())
