"""Every aggregate, and so every topic that the log can hold."""

from typing import Any

from domain.access import aggregates as access
from domain.audit import aggregates as audit
from domain.conversations import aggregates as conversations
from domain.exports import aggregates as exports
from domain.forges.sync import SYNC
from domain.log import Aggregate, Event
from domain.notifications import aggregates as notifications
from domain.requests import REQUEST
from domain.setup.state import SETUP
from domain.tasks.fold import TASK
from domain.teams.run import RUN
from domain.teams.team import TEAM
from domain.trackers.polling import POLLING

AGGREGATES: tuple[Aggregate[Any], ...] = (
    SETUP,
    TASK,
    REQUEST,
    POLLING,
    SYNC,
    TEAM,
    RUN,
    *access.AGGREGATES,
    *audit.AGGREGATES,
    *conversations.AGGREGATES,
    *exports.AGGREGATES,
    *notifications.AGGREGATES,
)

TOPICS: dict[str, type[Event]] = {
    event.topic(): event for aggregate in AGGREGATES for event in aggregate.events.__subclasses__()
}
