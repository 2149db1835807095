"""The process manager that turns events into deliveries."""

from hashlib import sha256

from domain.exports.export import ExportFailed
from domain.log import Entry, Origin
from domain.notifications import deliveries
from domain.notifications.channels import CHANNELS, Channel, ChannelEvent, Channels
from domain.notifications.deliveries import DELIVERY
from domain.notifications.notices import IDLE, OCCASIONS, Notice
from domain.setup.state import INSTANCE
from domain.tasks.fold import TASK
from domain.teams.run import GateReached
from domain.text import one_line
from processes.journal import Journal, Unit, Work
from projections import inbox
from projections.views import Views

_OCCASIONS = {occasion.topic: occasion.name for occasion in OCCASIONS}
_STOPS = ("task.done", "task.escalated", "task.review")


class Notifier:
    name = "notifier"

    def __init__(self, journal: Journal, views: Views) -> None:
        self._journal, self._views = journal, views
        self._channels: Channels | None = None

    def wants(self, entry: Entry) -> bool:
        event = entry.event
        if isinstance(event, ExportFailed):
            return event.failures == 1 or event.retry_at is None  # The tries in between are no news.
        return event.topic() in _OCCASIONS or isinstance(event, ChannelEvent)

    async def react(self, entries: list[Entry]) -> Unit[object] | None:
        if self._channels is None or any(isinstance(entry.event, ChannelEvent) for entry in entries):
            self._channels = await self._journal.load(CHANNELS, INSTANCE)
        channels = self._channels.values()
        due = [
            (entry, channel, notice)
            for entry in entries
            for notice in await self._notices(
                entry, {e for c in channels if entry.position > c.after for e in c.events}
            )
            for channel in channels
            if channel.wants(notice, entry.position)
        ]

        async def unit(work: Work) -> None:
            for entry, channel, notice in due:
                work.origin = Origin(self.name, entry.position, entry.correlation)
                await work.record(DELIVERY, _id(entry, channel, notice), deliveries.order(channel, notice))

        return unit if due else None

    async def _notices(self, entry: Entry, asked_for: set[str]) -> list[Notice]:
        event, topic = entry.event, entry.event.topic()
        told, may_be_last = _OCCASIONS.get(topic) in asked_for, topic in _STOPS and IDLE.name in asked_for
        if not (told or may_be_last):
            return []
        if isinstance(event, GateReached):
            return [
                Notice(topic, entry.at, title=event.team, reason=one_line(event.text, 2000), team_run=int(entry.key))
            ]
        task = await self._journal.load(TASK, getattr(event, "task_id", entry.key))
        if task.parent and topic.startswith("task.") and topic != "task.budget_reached":
            return []  # How an entrant fares is no news until its best-of-N Task is decided.
        reason = getattr(event, "reason", None)
        notices = [Notice(_OCCASIONS[topic], entry.at, task.workspace, task.id, task.title, reason)] if told else []
        if may_be_last:
            async with self._views.read() as db:
                if await inbox.idle_since(db, task.workspace, entry.position):
                    notices.append(Notice(IDLE.name, entry.at, task.workspace))
        return notices


def _id(entry: Entry, channel: Channel, notice: Notice) -> str:
    return "msg_" + sha256(f"{channel.id}/{entry.position}/{notice.type}".encode()).hexdigest()[:24]
