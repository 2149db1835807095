"""The job that makes one try at a delivery."""

import logging
from contextlib import nullcontext
from datetime import UTC, datetime

from adapters.channels import sender
from adapters.store.jobs import Job
from domain.errors import HarmonicError
from domain.log import Origin
from domain.notifications import deliveries
from domain.notifications.channels import CHANNELS, Channel, ChannelKind
from domain.notifications.deliveries import DELIVERY, Delivery, DeliveryOrdered, UndeliveredError
from domain.notifications.notices import TEST, Notice
from domain.notifications.settings import CONSOLE_URL
from domain.setup.scope import Scope
from domain.setup.state import INSTANCE
from processes.exports.vault import Vault
from processes.journal import Journal, Work
from processes.surroundings import Surroundings

logger = logging.getLogger(__name__)


class DeliveryJob:
    def __init__(self, journal: Journal, vault: Vault, surroundings: Surroundings) -> None:
        self._journal, self._vault, self._surroundings = journal, vault, surroundings
        self.job = Job("notify", self._run)
        journal.on(DeliveryOrdered, self.job, lambda key, event: {"delivery_id": key})

    async def _run(self, delivery_id: str, tries: int) -> float | None:
        delivery = await self._journal.load(DELIVERY, delivery_id)
        if not delivery.settled:
            # One at a time for each channel, so that a burst floods nobody. Somebody is waiting for a test.
            turn = self._surroundings.lock("channel", delivery.channel_id)
            async with nullcontext() if delivery.notice.type == TEST.name else turn:
                error = await self._try(delivery_id, delivery)

            async def record(work: Work) -> Delivery:
                channels = await work.load(CHANNELS, INSTANCE)
                return await work.decide(DELIVERY, delivery_id, deliveries.tried, channels, error, work.now)

            delivery = await self._journal.run(Origin("notifier"), record)
        return (delivery.retry_at - datetime.now(UTC)).total_seconds() if delivery.retry_at else None

    async def _try(self, delivery_id: str, delivery: Delivery) -> UndeliveredError | None:
        channel = delivery.among(await self._journal.load(CHANNELS, INSTANCE))
        try:
            if channel:
                await self._send(channel, delivery_id, delivery.notice)
        except UndeliveredError as error:
            return error
        except HarmonicError as error:
            return UndeliveredError(str(error))
        except Exception as error:  # noqa: BLE001 - recorded without its message, which may quote the URL
            logger.error("Sending to the channel %s failed with %s", delivery.channel, type(error).__name__)
            return UndeliveredError(f"Sending failed ({type(error).__name__}). Check the URL and the service's proxy.")
        return None

    async def _send(self, channel: Channel, delivery_id: str, notice: Notice) -> None:
        url, signing = [await self._vault.secrets.get(name) for name in (channel.url_secret, channel.signing_secret)]
        if url is None or (signing is None and channel.kind is ChannelKind.WEBHOOK):
            raise UndeliveredError("Its Secret was cleared. Remove the channel, and add it again.", final=True)
        scope = Scope(await self._journal.setup(), notice.workspace)
        redactor = await self._vault.redactor(scope)
        page = (
            f"teams/runs/{notice.team_run}" if notice.team_run else f"tasks/{notice.task_id}" if notice.task_id else ""
        )
        link = f"{(scope[CONSOLE_URL] or self._surroundings.url).rstrip('/')}/{page}"
        await (await sender(channel.kind)).send(
            url, signing or "", delivery_id, notice.fit_to_send(redactor.text), link
        )
