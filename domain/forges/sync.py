"""What keeps a Workspace's base branches from being in step with origin. While all is well, nothing is recorded."""

from datetime import datetime
from typing import Literal

from domain.log import Aggregate, Event, Events

Direction = Literal["fetch", "push"]
Problems = dict[tuple[str, Direction], str]


class SyncEvent(Event, frozen=True):
    base: str
    direction: Direction


class SyncFailed(SyncEvent, frozen=True, tag="origin.sync_failed"):
    """The base could not be brought up to origin's, or origin's up to it."""

    reason: str


class SyncRecovered(SyncEvent, frozen=True, tag="origin.sync_recovered"):
    """That works again."""


def report(problems: Problems, base: str, direction: Direction, problem: str | None) -> Events:
    if problem == problems.get((base, direction)):
        return []
    return [SyncFailed(base, direction, problem) if problem else SyncRecovered(base, direction)]


def _evolve(problems: Problems, event: SyncEvent, at: datetime) -> Problems:
    others = {key: reason for key, reason in problems.items() if key != (event.base, event.direction)}
    return others | ({(event.base, event.direction): event.reason} if isinstance(event, SyncFailed) else {})


SYNC: Aggregate[Problems] = Aggregate("origin", "origin", SyncEvent, _evolve, {})
"""By Workspace."""
