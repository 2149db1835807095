"""An Export: ordered, built once, then delivered to each Destination on its own."""

import re
from collections.abc import Collection
from datetime import datetime, timedelta
from typing import Literal

from msgspec.structs import replace

from domain.errors import RefusedError
from domain.exports import settings
from domain.exports.settings import Disposition
from domain.log import Aggregate, Event, Events, Value
from domain.setup.scope import Scope
from domain.tasks.events import TaskDeleted, TicketEnded
from domain.tasks.state import State, Task
from domain.tasks.steps import Turn

Destination = Literal["directory", "s3"]

RETRIES = (timedelta(minutes=5), timedelta(minutes=30), timedelta(hours=2))
NO_DESTINATION = f"No Destination is on. Turn on {settings.DIRECTORY.key} or {settings.S3.key}."


class Bundle(Value, frozen=True):
    """The file that was built. `redactions` counts by pattern."""

    name: str
    size: int
    sha256: str
    redactions: dict[str, int]
    partial: bool


class Progress(Value, frozen=True):
    """Of the build, or of one delivery. `at` is when it last succeeded or failed."""

    status: Literal["pending", "done", "retrying", "exhausted"] = "pending"
    at: datetime | None = None
    failures: int = 0
    error: str | None = None
    retry_at: datetime | None = None
    location: str | None = None

    @property
    def open(self) -> bool:
        return self.status in ("pending", "retrying")


class Export(Value, frozen=True):
    id: int
    task_id: int
    workspace: str
    disposition: Disposition
    ordered_at: datetime
    build: Progress
    deliveries: dict[Destination, Progress]
    bundle: Bundle | None = None

    def progress(self, destination: Destination | None) -> Progress:
        """With no Destination, the build's."""
        return self.deliveries[destination] if destination else self.build

    def due(self, destination: Destination | None, failures: int) -> bool:
        """Whether the try that was ordered after so many `failures` is still to be made."""
        progress = self.progress(destination)
        return progress.open and progress.failures == failures

    @property
    def status(self) -> Literal["exporting", "retrying", "failed", "delivered"]:
        steps = {step.status for step in (self.deliveries.values() if self.bundle else [self.build])}
        if "pending" in steps:
            return "exporting"
        return "retrying" if "retrying" in steps else "failed" if "exhausted" in steps else "delivered"

    @property
    def settled(self) -> bool:
        return self.status in ("failed", "delivered")


class ExportEvent(Event, frozen=True):
    task_id: int


class ExportOrdered(ExportEvent, frozen=True, tag="export.ordered"):
    """An Export is due."""

    id: int
    workspace: str
    disposition: Disposition
    destinations: tuple[Destination, ...]


class ExportBuilt(ExportEvent, frozen=True, tag="export.built"):
    """The file is ready to be delivered."""

    bundle: Bundle


class ExportDelivered(ExportEvent, frozen=True, tag="export.delivered"):
    """A Destination has the file, at `location`."""

    destination: Destination
    location: str


class ExportFailed(ExportEvent, frozen=True, tag="export.failed"):
    """A delivery failed or, with no Destination, the build. With no `retry_at`, it is not tried again."""

    workspace: str
    destination: Destination | None
    reason: str
    failures: int
    retry_at: datetime | None


def disposition_of(task: Task) -> Disposition:
    if not task.finished:
        raise RefusedError(f"Task {task.id} is {task.state}. It can be exported once it is done or cancelled.")
    return "deleted" if task.deleted else "done" if task.state is State.DONE else "cancelled"


def destinations(scope: Scope) -> tuple[Destination, ...]:
    switches: dict[Destination, bool] = {"directory": scope[settings.DIRECTORY], "s3": scope[settings.S3]}
    return tuple(destination for destination, on in switches.items() if on)


def chosen(scope: Scope, disposition: Disposition) -> bool:
    return scope[settings.ENABLED] and disposition in scope[settings.DISPOSITIONS]


def worth_exporting(task: Task, disposition: Disposition, along_with: Collection[type[Event]]) -> bool:
    """`along_with` is what else was recorded in the instant that it ended."""
    if disposition == "cancelled" and TaskDeleted in along_with:
        return False  # Deleting an unfinished Task cancels it too, and that is one ending.
    worked = any(isinstance(order.step, Turn) for attempt in task.attempts for order in attempt.orders)
    members_worked = task.epic is not None and bool(task.site or task.attempts)
    return worked or members_worked or not (disposition == "deleted" or TicketEnded in along_with)


def order(number: int, scope: Scope, task: Task, disposition: Disposition) -> Events:
    """With no Destination on, it is ordered all the same, so that it fails where the operator sees it."""
    return [ExportOrdered(task.id, number, task.workspace, disposition, destinations(scope))]


def order_again(number: int, scope: Scope, task: Task) -> Events:
    disposition = disposition_of(task)
    if not destinations(scope):
        raise RefusedError(NO_DESTINATION)
    return order(number, scope, task, disposition)


def fail(export: Export, destination: Destination | None, reason: str, now: datetime, final: bool = False) -> Events:
    before = export.progress(destination).failures
    retry_at = None if final or before >= len(RETRIES) else now + RETRIES[before]
    return [ExportFailed(export.task_id, export.workspace, destination, reason, before + 1, retry_at)]


def file_name(task: Task, disposition: Disposition, at: datetime) -> str:
    if task.epic:
        subject = f"epic-{_plain(task.epic.ref) or task.id}"
    else:
        subject = f"{task.id}-{_plain(task.ticket.ref if task.ticket else '')}".rstrip("-")
    return f"{subject}-{disposition}-{at:%Y%m%dT%H%M%S}.{at.microsecond // 1000:03}Z.tar.gz"


def _plain(ref: str) -> str:
    """A ref may be a path. This fits any file system, S3 key and HTTP header."""
    return "-".join(re.findall(r"[A-Za-z0-9_]+", ref))[:80].rstrip("-")


def numbered(name: str, number: int) -> str:
    """The name to try when `number` others were taken."""
    return f"{name.removesuffix('.tar.gz')}-{number}.tar.gz" if number else name


def evolve(export: Export, event: ExportEvent, at: datetime) -> Export:
    match event:
        case ExportOrdered():
            deliveries = dict.fromkeys(event.destinations, Progress())
            return Export(event.id, event.task_id, event.workspace, event.disposition, at, Progress(), deliveries)
        case ExportBuilt():
            return replace(export, bundle=event.bundle, build=Progress("done", at))
        case ExportDelivered():
            return _with(export, event.destination, Progress("done", at, location=event.location))
        case ExportFailed():
            failed = Progress("retrying" if event.retry_at else "exhausted", at, event.failures, event.reason)
            return _with(export, event.destination, replace(failed, retry_at=event.retry_at))
    return export


def _with(export: Export, destination: Destination | None, progress: Progress) -> Export:
    if destination is None:
        return replace(export, build=progress)
    return replace(export, deliveries=export.deliveries | {destination: progress})


EXPORT = Aggregate("export", "Export", ExportEvent, evolve)
