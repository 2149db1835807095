"""Every aggregate, and so every topic that the log can hold."""

from typing import Any

from domain.log import Aggregate, Event
from domain.requests import REQUEST
from domain.setup.state import SETUP
from domain.tasks.fold import TASK

AGGREGATES: tuple[Aggregate[Any], ...] = (SETUP, TASK, REQUEST)

TOPICS: dict[str, type[Event]] = {
    event.topic(): event for aggregate in AGGREGATES for event in aggregate.events.__subclasses__()
}
