"""Wiring for notifications."""

from ops.wiring.parts import Parts
from processes.notifications.commands import Notifications
from processes.notifications.delivery_job import DeliveryJob
from processes.notifications.notifier import Notifier


async def wire(parts: Parts) -> Notifications:
    vault = parts.surroundings.vault
    parts.journal.register(DeliveryJob(parts.journal, vault, parts.surroundings).job)
    parts.managers.append(Notifier(parts.journal, parts.views))
    notifications = Notifications(parts.journal, vault.secrets)
    await notifications.destroy_unused_secrets()
    return notifications
