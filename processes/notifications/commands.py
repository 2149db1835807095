"""Commands on channels."""

import asyncio
from base64 import b64encode
from collections.abc import Sequence
from secrets import token_bytes, token_hex

from adapters.channels import RELAY, kind_of, sender
from adapters.secrets import Secrets
from domain.notifications import channels as rules
from domain.notifications import deliveries
from domain.notifications.channels import CHANNELS, SECRETS, Channel, ChannelKind
from domain.notifications.deliveries import DELIVERY
from domain.notifications.notices import TEST, Notice
from domain.setup.commands import valid_name
from domain.setup.state import INSTANCE
from processes.journal import Journal, Unit, Work
from processes.requests import Request


class Notifications:
    def __init__(self, journal: Journal, secrets: Secrets) -> None:
        self._journal, self._secrets = journal, secrets
        self._changing = asyncio.Lock()

    async def add(
        self, request: Request, name: str, url: str, events: Sequence[str] | None, workspace: str | None
    ) -> str | None:
        """A webhook's signing secret, unless this request has been answered before."""
        if workspace is not None:
            (await self._journal.setup()).workspace(workspace)
        kind, chosen = kind_of(url := url.strip()), rules.selection(events)
        target = await (await sender(kind)).describe(url)
        channel = Channel(token_hex(4), name, kind, target, chosen, workspace, self._journal.log.head)
        secrets = {channel.url_secret: url}
        if kind is ChannelKind.WEBHOOK:
            secrets[channel.signing_secret] = f"whsec_{b64encode(token_bytes(32)).decode()}"
        valid_name(name)  # Before it becomes part of a Secret's name.

        async def unit(work: Work) -> str:
            await work.decide(CHANNELS, INSTANCE, rules.add, channel)
            return channel.id

        added = await asyncio.shield(self._change(request, unit, secrets))
        return secrets.get(channel.signing_secret) if added == channel.id else None

    async def relay_to(self, url: str) -> None:
        """For `--notify`: have a channel of that name, which sends plain text to this URL."""
        request, url = Request(self._journal, "operator"), RELAY + url.strip().removeprefix(RELAY)
        await (await sender(kind_of(url))).describe(url)
        if known := (await self._journal.load(CHANNELS, INSTANCE)).get("notify"):
            if await self._secrets.get(known.url_secret) == url:
                return
            await self.remove(request, known.name)
        await self.add(request, "notify", url, None, None)

    async def remove(self, request: Request, name: str) -> None:
        async def unit(work: Work) -> str:
            await work.decide(CHANNELS, INSTANCE, rules.remove, name)
            return name

        await asyncio.shield(self._change(request, unit, {}))

    async def test(self, request: Request, name: str) -> str | None:
        """Why the test did not arrive, if it did not. It goes the way of every notification, and is tried once."""

        async def unit(work: Work) -> str:
            channel, delivery_id = rules.named(await work.load(CHANNELS, INSTANCE), name), f"msg_test_{token_hex(8)}"
            await work.record(DELIVERY, delivery_id, deliveries.order(channel, Notice(TEST.name, work.now)))
            return delivery_id

        return (await self._journal.until(DELIVERY, await request.send(unit), lambda d: d.settled)).failure

    async def destroy_unused_secrets(self) -> None:
        channels = (await self._journal.load(CHANNELS, INSTANCE)).values()
        used = {name for channel in channels for name in (channel.url_secret, channel.signing_secret)}
        for secret in await self._secrets.stored():
            if (
                secret.name.startswith(SECRETS)
                and secret.name.endswith(("/url", "/signing"))
                and secret.name not in used
            ):
                await self._secrets.clear(secret.name)

    async def _change(self, request: Request, unit: Unit[str], secrets: dict[str, str]) -> str:
        """Secrets are stored first, so that no crash leaves a channel without its own."""
        async with self._changing:
            try:
                for name, value in secrets.items():
                    await self._secrets.set(name, value)
                return await request.send(unit)
            finally:
                await self.destroy_unused_secrets()
