"""Sending a notice to a URL. httpx and Apprise are slow to load, so each is loaded in a thread when first needed."""

import asyncio
from importlib import import_module
from typing import Protocol, cast
from urllib.parse import urlsplit

from domain.errors import InvalidError
from domain.notifications.channels import ChannelKind
from domain.notifications.notices import Notice

_CHAT_HOSTS = ("hooks.slack.com", "discord.com", "discordapp.com", "chat.googleapis.com", "ntfy.sh")
"""People paste these services' own URLs, which want their own format and not ours."""
RELAY = "text+"
NOT_A_URL = "That URL cannot be used. Give an https:// address, or an Apprise URL such as slack://A/B/C."


class Sender(Protocol):
    async def describe(self, url: str) -> str:
        """The kind of service. Raises InvalidError if nothing could be sent to the URL."""

    async def send(self, url: str, signing_secret: str, delivery_id: str, notice: Notice, link: str) -> None:
        """Raises UndeliveredError."""


def kind_of(url: str) -> ChannelKind:
    try:
        parts = urlsplit(url)
    except ValueError:
        raise InvalidError(NOT_A_URL) from None
    if "://" not in url or len(url) > 4000 or not url.isprintable():
        raise InvalidError(NOT_A_URL)
    if url.startswith((f"{RELAY}http://", f"{RELAY}https://")):
        return ChannelKind.RELAY
    plain = parts.scheme in ("http", "https") and parts.hostname not in _CHAT_HOSTS
    return ChannelKind.WEBHOOK if plain else ChannelKind.APPRISE


async def sender(kind: ChannelKind) -> Sender:
    return cast(Sender, await asyncio.to_thread(import_module, f"{__name__}.{kind}"))
