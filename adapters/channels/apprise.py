"""Slack, Discord, email, ntfy and whatever else Apprise has a URL for."""

import asyncio
import logging
import re
from concurrent.futures import ThreadPoolExecutor

from apprise import Apprise, AppriseAsset, NotifyBase, NotifyFormat, NotifyType

from adapters.channels import NOT_A_URL
from domain.errors import InvalidError
from domain.notifications.deliveries import UndeliveredError
from domain.notifications.notices import Notice

_TIMEOUT_SECONDS = 30
_TONES = {
    "task.done": NotifyType.SUCCESS,
    "task.escalated": NotifyType.WARNING,
    "permission.asked": NotifyType.WARNING,
    "budget.reached": NotifyType.WARNING,
    "export.failed": NotifyType.FAILURE,
}

for _talkative in map(logging.getLogger, ("apprise", "urllib3.connection")):  # Their warnings quote URLs.
    _talkative.addHandler(logging.NullHandler())
    _talkative.propagate = False


async def describe(url: str) -> str:
    return str((await asyncio.to_thread(_service, url)).service_name)


async def send(url: str, signing_secret: str, delivery_id: str, notice: Notice, link: str) -> None:
    body = "\n".join(line for line in (notice.title, notice.reason, link, f"Notification {delivery_id}") if line)
    # A thread of its own: a few silent servers would fill the default pool, where the log's commits run.
    thread, tone = ThreadPoolExecutor(1), _TONES.get(notice.type, NotifyType.INFO)
    sending = thread.submit(_notify, url, notice.headline, body, tone)
    thread.shutdown(wait=False)
    await asyncio.wrap_future(sending)


def _service(url: str) -> NotifyBase:
    service = Apprise.instantiate(url, AppriseAsset(app_id="Harmonic", app_desc="Harmonic"))
    if service is None:
        raise InvalidError(NOT_A_URL)
    if not service.enabled:
        raise InvalidError(f"Apprise cannot send to {service.service_name} here. Install the package that it needs.")
    service.redirects = False
    return service


def _notify(url: str, title: str, body: str, tone: NotifyType) -> None:
    apprise, service = Apprise(), _service(url)
    apprise.add(service)
    with apprise.notify(body, title, tone, body_format=NotifyFormat.TEXT, timeout=_TIMEOUT_SECONDS) as result:
        if not result:
            # Only the status is taken from what Apprise says, which may hold any part of the URL.
            status = re.search(r"\berror=(\d{3})\b", " ".join(entry.message for entry in result.logs()))
            what = f"answered {status[1]}" if status else "could not be reached, or refused the message"
            raise UndeliveredError(f"{service.service_name} {what}.")
