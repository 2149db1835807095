"""Wiring for notifications."""

from ops.wiring.parts import Parts
from processes.notifications.commands import Notifications


async def wire(parts: Parts) -> Notifications:
    return Notifications()
