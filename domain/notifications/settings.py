"""Settings for notifications."""

from typing import Annotated

from msgspec import Meta

from domain.setup.setting import GLOBAL_ONLY, Setting

CONSOLE_URL = Setting[str | None](
    "notifications.consoleUrl",
    Annotated[str, Meta(pattern=r"^https?://[^\s@<>?#]+\Z", max_length=500)] | None,
    None,
    GLOBAL_ONLY,
    "Where people reach the console, for the links in notifications. With none set, the service's own address.",
)
