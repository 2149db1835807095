"""A relay that takes plain text by POST, as ntfy does. Its URL is written `text+https://...`."""

from adapters.channels import RELAY, webhook
from domain.notifications.notices import Notice


async def describe(url: str) -> str:
    await webhook.describe(url.removeprefix(RELAY))
    return "Plain-text relay"


async def send(url: str, signing_secret: str, delivery_id: str, notice: Notice, link: str) -> None:
    text = "\n".join(filter(None, (notice.headline, notice.title, notice.reason, link)))
    await webhook.post(url.removeprefix(RELAY), text.encode(), {"content-type": "text/plain; charset=utf-8"})
