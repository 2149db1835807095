"""Which Archives have to go, and the record of those that went."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime, timedelta
from typing import Literal, NamedTuple

from domain.exports.settings import KEEP_DAYS, KEEP_MEGABYTES
from domain.exports.sizes import MEGABYTE
from domain.log import Aggregate, Event, Events
from domain.setup.scope import Scope
from domain.setup.setting import Level
from domain.setup.state import Setup
from domain.tasks.state import Task

GRACE = timedelta(hours=1)

Limit = Literal["age", "size"]


class Kept(NamedTuple):
    """An Archive with something in it. It is `awaited` while an Export of it is unfinished, or the latest failed."""

    task_id: int
    workspace: str
    size: int
    ended_at: datetime | None
    awaited: bool


class ArchiveEvent(Event, frozen=True):
    task_id: int


class ArchivePruned(ArchiveEvent, frozen=True, tag="archive.pruned"):
    """Retention deletes these files. Their names and digests stay in the log."""

    workspace: str
    files: tuple[str, ...]
    size: int
    limit: Limit


def limited(setup: Setup) -> bool:
    scopes = (Scope(setup, name) for name in setup.workspaces)
    return any(scope[KEEP_DAYS] or scope[KEEP_MEGABYTES] for scope in scopes)


def overdue(setup: Setup, archives: Iterable[Kept], now: datetime) -> Iterator[tuple[Kept, Limit]]:
    """A Workspace with a limit of its own is counted by itself, and the rest are counted together."""
    apart = {name for name in setup.workspaces if _has_own_limits(Scope(setup, name))}
    groups: dict[str | None, list[Kept]] = defaultdict(list)
    for archive in archives:
        groups[archive.workspace if archive.workspace in apart else None].append(archive)
    for workspace, group in groups.items():
        yield from _overdue(Scope(setup, workspace), group, now)


def _has_own_limits(scope: Scope) -> bool:
    return Level.WORKSPACE in (scope.source(KEEP_DAYS), scope.source(KEEP_MEGABYTES))


def _overdue(scope: Scope, archives: Sequence[Kept], now: datetime) -> Iterator[tuple[Kept, Limit]]:
    days, megabytes = scope[KEEP_DAYS], scope[KEEP_MEGABYTES]
    total = sum(archive.size for archive in archives)
    free = [(a.ended_at, a) for a in archives if a.ended_at and now - a.ended_at >= GRACE and not a.awaited]
    for ended_at, archive in sorted(free):
        if days and (now - ended_at) / timedelta(days=1) > days:
            yield archive, "age"
        elif megabytes and total > megabytes * MEGABYTE:
            yield archive, "size"
        else:
            return
        total -= archive.size


def prune(pruned: frozenset[str], task: Task, on_disk: Iterable[str], limit: Limit) -> Events:
    """Nothing, if the Task has been taken up again since it was chosen."""
    sizes = dict.fromkeys(on_disk, 0) | {file.name: file.size for file in task.files}
    going = {name: size for name, size in sorted(sizes.items()) if name not in pruned}
    if not (going and task.finished):
        return []
    return [ArchivePruned(task.id, task.workspace, tuple(going), sum(going.values()), limit)]


def _evolve(pruned: frozenset[str], event: ArchivePruned, at: datetime) -> frozenset[str]:
    return pruned.union(event.files)


PRUNED: Aggregate[frozenset[str]] = Aggregate("archive", "Archive", ArchiveEvent, _evolve, frozenset())
"""By Task: the names of the files that were pruned."""
