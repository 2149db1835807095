"""Where notifications go. A channel's URL is a secret, so nothing here holds it."""

from collections.abc import Sequence
from datetime import datetime
from enum import StrEnum

from domain.errors import InvalidError, RefusedError, unknown
from domain.log import Aggregate, Event, Events, Value
from domain.notifications.notices import OCCASIONS, Notice
from domain.setup.commands import valid_name

MAX_CHANNELS = 50
SECRETS = "channel/"
"""How the names of channels' Secrets start."""


class ChannelKind(StrEnum):
    WEBHOOK = "webhook"
    APPRISE = "apprise"
    RELAY = "relay"


class Channel(Value, frozen=True):
    id: str
    name: str
    kind: ChannelKind
    target: str
    """The kind of service, such as Slack."""
    events: tuple[str, ...]
    workspace: str | None
    after: int
    """The head of the log when it was added. It is told nothing from before."""

    @property
    def url_secret(self) -> str:
        return f"{SECRETS}{self.name}/{self.id}/url"

    @property
    def signing_secret(self) -> str:
        return f"{SECRETS}{self.name}/{self.id}/signing"

    def wants(self, notice: Notice, position: int) -> bool:
        return notice.type in self.events and position > self.after and self.workspace in (None, notice.workspace)


Channels = dict[str, Channel]


class ChannelEvent(Event, frozen=True):
    pass


class ChannelAdded(ChannelEvent, frozen=True, tag="channel.added"):
    """Notifications have somewhere more to go."""

    channel: Channel


class ChannelRemoved(ChannelEvent, frozen=True, tag="channel.removed"):
    """A channel is gone, and with it what was still to be sent there."""

    name: str


def selection(events: Sequence[str] | None) -> tuple[str, ...]:
    known = [occasion.name for occasion in OCCASIONS]
    if events is None:
        return tuple(occasion.name for occasion in OCCASIONS if occasion.default)
    if not events:
        raise InvalidError("A channel with no events would be sent nothing. Name some, or leave them out.")
    if strange := [name for name in events if name not in (*known, "all")]:
        raise unknown("event", strange[0][:60], known, f"Choose from {', '.join(known)}, or all.")
    return tuple(name for name in known if name in events or "all" in events)


def add(channels: Channels, channel: Channel) -> Events:
    valid_name(channel.name)
    if channel.name in channels:
        raise RefusedError(f"There is a channel named {channel.name} already. Remove it first, or choose another name.")
    if len(channels) >= MAX_CHANNELS:
        raise RefusedError(f"There can be {MAX_CHANNELS} channels. Remove one that is no longer used.")
    return [ChannelAdded(channel)]


def remove(channels: Channels, name: str) -> Events:
    return [ChannelRemoved(named(channels, name).name)]


def named(channels: Channels, name: str) -> Channel:
    if name not in channels:
        raise unknown("channel", name, channels, "`harmonic channel list` shows those there are.")
    return channels[name]


def evolve(channels: Channels, event: ChannelAdded | ChannelRemoved, at: datetime) -> Channels:
    if isinstance(event, ChannelAdded):
        return channels | {event.channel.name: event.channel}
    return {name: channel for name, channel in channels.items() if name != event.name}


CHANNELS = Aggregate[Channels]("channels", "channels", ChannelEvent, evolve, {})
