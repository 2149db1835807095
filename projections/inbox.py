"""The inbox: what needs the operator now. Nobody marks an item as read; it goes when its cause does."""

from datetime import datetime
from enum import StrEnum
from typing import Any, NamedTuple

from domain.exports import settings
from domain.exports.export import ExportBuilt, ExportDelivered, ExportFailed
from domain.log import Entry
from domain.notifications.channels import ChannelRemoved
from domain.notifications.deliveries import Delivered, DeliveryFailed
from domain.setup.state import SettingChanged, SettingReset
from domain.tasks.events import TaskEvent
from domain.tasks.state import State, Task
from domain.teams.run import GateAnswered, GateReached, RunEnded
from domain.text import one_line
from projections import tasks
from projections.projection import Database, Page, Projection, Slice, cursor, insert, page_size, rows

_SCHEMA = """
CREATE TABLE inbox (
    id text PRIMARY KEY,
    kind text NOT NULL,
    reason text NOT NULL,
    fix text NOT NULL,
    workspace text,             -- null for a channel, which is shown in every Workspace
    task_id int,
    channel text,
    position bigint NOT NULL,   -- where the need arose, like `since`
    since timestamptz NOT NULL
);
CREATE INDEX ON inbox (position);
CREATE TABLE last_delivered (channel text PRIMARY KEY, at timestamptz);
"""


class InboxKind(StrEnum):
    ESCALATED = "escalated"
    REVIEW = "review"
    PERMISSION = "permission"
    MERGE_HELD = "merge_held"
    EXPORT_FAILED = "export_failed"
    CHANNEL_FAILING = "channel_failing"
    GATE = "gate"


class _Need(NamedTuple):
    kind: InboxKind
    reason: str
    fix: str


class Item(NamedTuple):
    id: str
    kind: InboxKind
    title: str
    task_id: int | None
    channel: str | None
    reason: str
    fix: str
    workspace: str | None
    since: datetime


_WITHIN = "coalesce(workspace = %s, true)"
_SWITCHES = {settings.DIRECTORY.key: "directory", settings.S3.key: "s3", settings.ENABLED.key: "build"}


class _Changes:
    """What one page of the log does to the inbox, gathered so that it takes a few statements at most."""

    def __init__(self) -> None:
        self._standing: dict[str, dict[str, Any]] = {}
        self._gone: set[str] = set()
        self._swept: list[tuple[str, str | None]] = []

    def put(self, item: str, entry: Entry, need: _Need, **about: object) -> None:
        new = {"id": item, "position": entry.position, "since": entry.at, **about}
        self._standing[item] = self._standing.get(item, new) | need._asdict()

    def clear(self, item: str) -> None:
        self._gone.add(item)
        self._standing.pop(item, None)

    def sweep(self, prefix: str, workspace: str | None) -> None:
        self._swept.append((prefix, workspace))
        for item, row in list(self._standing.items()):
            if item.startswith(prefix) and workspace in (None, row.get("workspace")):
                del self._standing[item]

    async def write(self, db: Database) -> None:
        if self._gone:
            await db.execute("DELETE FROM inbox WHERE id = ANY(%s)", [list(self._gone)])
        for swept in self._swept:
            await db.execute(f"DELETE FROM inbox WHERE starts_with(id, %s) AND {_WITHIN}", swept)
        conflict = "ON CONFLICT (id) DO UPDATE SET reason = excluded.reason, fix = excluded.fix"
        await insert(db, "inbox", list(self._standing.values()), conflict)


def _may_need(task: Task) -> bool:
    """A quick look, as every event of every Task passes here."""
    return task.hold is not None or task.question is not None or task.state is State.REVIEW


def _need_of(task: Task) -> _Need | None:
    match None if task.deleted else task.state:
        case State.REVIEW if task.contest and task.site is None:
            return _Need(
                InboxKind.REVIEW, "Its entrants wait for your choice.", f"`harmonic task pick {task.id} ENTRANT`."
            )
        case State.REVIEW:
            fix = f"`harmonic task diff {task.id}`, then accept or reject it."
            return _Need(InboxKind.REVIEW, "It waits for your review.", fix)
        case State.WORKING if task.question and task.question.allowed is None:
            reason = f"The agent asks to use a tool ({task.question.kind})."
            return _Need(InboxKind.PERMISSION, reason, f"`harmonic task allow {task.id}`, or deny.")
        case State.ESCALATED if task.hold and not task.parent:  # An entrant that fails has only lost.
            fix = f"`harmonic task {'extend' if task.stopped_at else 'retry'} {task.id}`, or cancel it."
            return _Need(InboxKind.ESCALATED, task.hold.reason, fix)
        case State.MERGING if task.hold:
            return _Need(InboxKind.MERGE_HELD, task.hold.reason, "After that, the merge goes on by itself.")
    return None


def _note_task(changes: _Changes, entry: Entry, before: Task | None, after: Task) -> None:
    earlier, need = _need_of(before) if before else None, _need_of(after)
    if earlier and (not need or need.kind != earlier.kind):
        changes.clear(f"task/{after.id}")
    if need and need != earlier:
        changes.put(f"task/{after.id}", entry, need, workspace=after.workspace, task_id=after.id)


def _note_export(changes: _Changes, entry: Entry) -> None:
    match event := entry.event:
        case ExportFailed():
            item = f"export/{event.destination or 'build'}/{event.task_id}"
            fix = f"Mend that, then `harmonic exports again {event.task_id}`."
            need = _Need(InboxKind.EXPORT_FAILED, event.reason, fix)
            changes.put(item, entry, need, workspace=event.workspace, task_id=event.task_id)
        case ExportBuilt():
            changes.clear(f"export/build/{event.task_id}")
        case ExportDelivered():
            changes.clear(f"export/{event.destination}/{event.task_id}")
        case SettingChanged(value=False) | SettingReset() if event.key in _SWITCHES:
            # The operator gave up that Destination, or exporting, so nothing else would ever clear these.
            changes.sweep(f"export/{_SWITCHES[event.key]}/", event.workspace)


async def _fold(db: Database, page: Page) -> None:
    changes = _Changes()
    delivered: dict[str, datetime | None] = {}
    for entry, before, after in page.changes:
        if _may_need(after) or (before and _may_need(before)):
            _note_task(changes, entry, before, after)
    for entry in page.entries:
        match event := entry.event:
            case TaskEvent():
                pass
            case DeliveryFailed(channel):
                fix = f"Mend that, then `harmonic channel test {channel}`; or remove the channel."
                need = _Need(InboxKind.CHANNEL_FAILING, event.reason, fix)
                changes.put(f"channel/{channel}", entry, need, channel=channel)
            case Delivered(channel) | ChannelRemoved(channel):
                changes.clear(f"channel/{channel}")
                delivered[channel] = entry.at if isinstance(event, Delivered) else None
            case GateReached():
                need = _Need(
                    InboxKind.GATE, one_line(event.text), f"`harmonic team approve {entry.key}`, or reject it."
                )
                changes.put(f"gate/{entry.key}/{event.agent}", entry, need)
            case GateAnswered():
                changes.clear(f"gate/{entry.key}/{event.agent}")
            case RunEnded(outcome="cancelled" | "failed"):
                changes.sweep(f"gate/{entry.key}/", None)
            case _:
                _note_export(changes, entry)
    await changes.write(db)
    records = [{"channel": channel, "at": at} for channel, at in delivered.items()]
    await insert(db, "last_delivered", records, "ON CONFLICT (channel) DO UPDATE SET at = excluded.at")


async def count(db: Database, workspace: str | None) -> int:
    return int((await rows(db, f"SELECT count(*) FROM inbox WHERE {_WITHIN}", [workspace]))[0][0])


async def items(db: Database, workspace: str | None, first: int, after: str | None) -> Slice[Item]:
    """What has waited longest comes first."""
    found = await rows(
        db,
        "SELECT position, id, kind, task_id, channel, reason, fix, workspace, since FROM inbox"
        f" WHERE {_WITHIN} AND position > %s ORDER BY position LIMIT {page_size(first) + 1}",
        [workspace, cursor(after) or 0],
    )
    about = await tasks.by_id(db, {row[3] for row in found if row[3]})
    edges = (
        (
            position,
            Item(item, InboxKind(kind), about[task].title if task else channel or _gate(item), task, channel, *rest),
        )
        for position, item, kind, task, channel, *rest in found
    )
    return Slice.of(edges, first)


def _gate(item: str) -> str:
    _, run, agent = item.split("/")
    return f"Team run {run}, at {agent}"


async def channel_health(db: Database) -> tuple[dict[str, str], dict[str, datetime]]:
    """By channel: why its last try failed, if it did; and when it last took a notification."""
    failing = await rows(db, "SELECT channel, reason FROM inbox WHERE channel IS NOT NULL")
    return dict(failing), dict(await rows(db, "SELECT channel, at FROM last_delivered"))


async def idle_since(db: Database, workspace: str, position: int) -> bool:
    """Whether nothing runs or could start, and the Task that stopped at `position` was the last to stop."""
    query = """SELECT FROM board WHERE workspace = %s AND (
        state IN ('working', 'merging') OR (state = 'ready' AND NOT blocked)
        OR (state IN ('done', 'escalated', 'review') AND since > %s)
    ) LIMIT 1"""
    return not await rows(db, query, [workspace, position])


PROJECTIONS = (Projection("inbox", version=3, schema=_SCHEMA, fold=_fold),)
