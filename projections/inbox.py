"""The inbox: what needs the operator now. Nobody marks an item as read; it goes when its cause does."""

from datetime import datetime
from enum import StrEnum
from typing import Any, NamedTuple

from domain.log import Entry
from domain.notifications.channels import ChannelRemoved
from domain.notifications.deliveries import Delivered, DeliveryFailed
from domain.tasks.state import State, Task
from projections import tasks
from projections.projection import Database, Page, Projection, Slice, cursor, insert, page_size, rows

_SCHEMA = """
CREATE TABLE inbox (
    id text PRIMARY KEY,
    kind text NOT NULL,
    reason text NOT NULL,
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
    MERGE_HELD = "merge_held"
    EXPORT_FAILED = "export_failed"
    CHANNEL_FAILING = "channel_failing"


_FIXES = {
    InboxKind.ESCALATED: "`harmonic task retry {task}`, with guidance if it helps; or accept or cancel it.",
    InboxKind.REVIEW: "`harmonic task diff {task}`, then accept or reject it.",
    InboxKind.MERGE_HELD: "Once your files are out of its way, the merge goes on by itself.",
    InboxKind.EXPORT_FAILED: "Mend the Destination, then `harmonic exports again {task}`.",
    InboxKind.CHANNEL_FAILING: "Mend it, then `harmonic channel test {channel}`; or remove it.",
}


class Item(NamedTuple):
    id: str
    kind: InboxKind
    title: str
    reason: str
    workspace: str | None
    task_id: int | None
    channel: str | None
    since: datetime

    @property
    def fix(self) -> str:
        return _FIXES[self.kind].format(task=self.task_id, channel=self.channel)


_Need = dict[str, Any] | None
"""An item's columns, or None once the need is gone."""


def _need_of(task: Task | None) -> _Need:
    if task is None or task.deleted:
        return None
    if task.state is State.REVIEW:
        kind, reason = InboxKind.REVIEW, "It waits for your review."
    elif task.hold and task.state in (State.ESCALATED, State.MERGING):
        kind, reason = InboxKind.ESCALATED if task.state is State.ESCALATED else InboxKind.MERGE_HELD, task.hold.reason
    else:
        return None
    return {"kind": kind, "reason": reason, "workspace": task.workspace, "task_id": task.id}


def _needs(page: Page) -> list[tuple[str, _Need, Entry]]:
    """Each change to an item, in order."""
    found: list[tuple[str, _Need, Entry]] = []
    for entry, before, after in page.changes:
        if (need := _need_of(after)) != (earlier := _need_of(before)):
            if earlier and need and earlier["kind"] != need["kind"]:
                found.append((f"task/{after.id}", None, entry))
            found.append((f"task/{after.id}", need, entry))
    for entry in page.entries:
        event: Any = entry.event
        if isinstance(event, DeliveryFailed):
            need = {"kind": InboxKind.CHANNEL_FAILING, "reason": event.reason, "channel": event.channel}
            found.append((f"channel/{event.channel}", need, entry))
        elif isinstance(event, Delivered | ChannelRemoved):
            found.append((f"channel/{event.channel if isinstance(event, Delivered) else event.name}", None, entry))
    return found


async def _fold(db: Database, page: Page) -> None:
    gone: set[str] = set()
    standing: dict[str, dict[str, Any]] = {}
    for item, need, entry in _needs(page):
        if need is None:
            gone.add(item)
            standing.pop(item, None)
        else:
            standing[item] = standing.get(item, {"id": item, "position": entry.position, "since": entry.at}) | need
    if gone:
        await db.execute("DELETE FROM inbox WHERE id = ANY(%s)", [list(gone)])
    await insert(db, "inbox", list(standing.values()), "ON CONFLICT (id) DO UPDATE SET reason = excluded.reason")

    delivered: dict[str, datetime | None] = {}
    for entry in page.entries:
        if isinstance(entry.event, Delivered):
            delivered[entry.event.channel] = entry.at
        elif isinstance(entry.event, ChannelRemoved):
            delivered[entry.event.name] = None
    records = [{"channel": channel, "at": at} for channel, at in delivered.items()]
    await insert(db, "last_delivered", records, "ON CONFLICT (channel) DO UPDATE SET at = excluded.at")


_WITHIN = "coalesce(workspace = %s, true)"


async def count(db: Database, workspace: str | None) -> int:
    return int((await rows(db, f"SELECT count(*) FROM inbox WHERE {_WITHIN}", [workspace]))[0][0])


async def items(db: Database, workspace: str | None, first: int, after: str | None) -> Slice[Item]:
    """What has waited longest comes first."""
    found = await rows(
        db,
        "SELECT position, id, kind, task_id, channel, reason, workspace, since FROM inbox"
        f" WHERE {_WITHIN} AND position > %s ORDER BY position LIMIT {page_size(first) + 1}",
        [workspace, cursor(after) or 0],
    )
    about = await tasks.by_id(db, {row[3] for row in found if row[3]})
    edges = (
        (
            position,
            Item(id_, InboxKind(kind), about[task].title if task else channel, reason, within, task, channel, at),
        )
        for position, id_, kind, task, channel, reason, within, at in found
    )
    return Slice.of(edges, first)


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


PROJECTIONS = (Projection("inbox", version=1, schema=_SCHEMA, fold=_fold),)
