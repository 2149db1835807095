"""One notice on its way to one channel."""

from datetime import datetime, timedelta

from msgspec.structs import replace

from domain.errors import HarmonicError
from domain.log import Aggregate, Event, Events, Value
from domain.notifications.channels import Channel, Channels
from domain.notifications.notices import TEST, Notice

BACK_OFF_SECONDS = (2, 10, 60, 300, 1800, 7200, 18_000, 36_000, 36_000)
"""The waits between tries: more than a day in all."""


class UndeliveredError(HarmonicError):
    """The message never quotes the channel's URL, or what its server answered."""

    def __init__(self, reason: str, *, final: bool = False, wait_seconds: int = 0) -> None:
        super().__init__(reason)
        self.final, self.wait_seconds = final, wait_seconds


class Delivery(Value, frozen=True):
    channel: str
    channel_id: str
    notice: Notice
    failures: int = 0
    failure: str | None = None
    retry_at: datetime | None = None
    settled: bool = False

    def among(self, channels: Channels) -> Channel | None:
        """Its channel, unless that was removed. A later one of the same name is another."""
        return next((channel for channel in channels.values() if channel.id == self.channel_id), None)


class DeliveryEvent(Event, frozen=True):
    channel: str


class DeliveryOrdered(DeliveryEvent, frozen=True, tag="notification.ordered"):
    """A channel is to be told something."""

    channel_id: str
    notice: Notice


class Delivered(DeliveryEvent, frozen=True, tag="notification.delivered"):
    """The channel took the notification."""


class DeliveryFailed(DeliveryEvent, frozen=True, tag="notification.failed"):
    """The channel did not take the notification. With no `retry_at`, this was the last try."""

    reason: str
    retry_at: datetime | None


class DeliveryDropped(DeliveryEvent, frozen=True, tag="notification.dropped"):
    """The channel was removed first."""


def order(channel: Channel, notice: Notice) -> Events:
    return [DeliveryOrdered(channel.name, channel.id, notice)]


def tried(delivery: Delivery, channels: Channels, error: UndeliveredError | None, now: datetime) -> Events:
    if delivery.settled:
        return []
    if not delivery.among(channels):
        return [DeliveryDropped(delivery.channel)]
    if error is None:
        return [Delivered(delivery.channel)]
    if error.final or delivery.notice.type == TEST.name or delivery.failures >= len(BACK_OFF_SECONDS):
        return [DeliveryFailed(delivery.channel, str(error), None)]
    wait = max(BACK_OFF_SECONDS[delivery.failures], min(error.wait_seconds, BACK_OFF_SECONDS[-1]))
    return [DeliveryFailed(delivery.channel, str(error), now + timedelta(seconds=wait))]


def evolve(delivery: Delivery, event: DeliveryEvent, at: datetime) -> Delivery:
    match event:
        case DeliveryOrdered():
            return Delivery(event.channel, event.channel_id, event.notice)
        case DeliveryFailed(retry_at=retry_at):
            failures = delivery.failures + 1
            return replace(delivery, failures=failures, failure=event.reason, retry_at=retry_at, settled=not retry_at)
    failure = None if isinstance(event, Delivered) else "The channel was removed."
    return replace(delivery, failure=failure, retry_at=None, settled=True)


DELIVERY = Aggregate("delivery", "delivery", DeliveryEvent, evolve)
