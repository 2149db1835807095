"""The logs that a Task's agents kept for themselves. Agents delete theirs in time; then the Archive's stands in."""

import asyncio
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass

from adapters.acp.own_log import UNREADABLE, OwnLog
from adapters.archive import content
from adapters.children import agent_environment
from domain.archive import HARNESS_LOG, Archive, Folder
from domain.setup.harness import Harness
from domain.setup.scope import Scope
from domain.setup.state import Setup
from domain.tasks.state import Task


@dataclass(frozen=True)
class HarnessLog:
    name: str
    """The Session's id, a slash, and the file's name."""
    copy: str | None
    """The newest copy in the Archive, if one was made yet."""
    from_archive: bool
    content: Iterator[bytes]


async def harness_logs(task: Task, setup: Setup, archive: Archive) -> list[HarnessLog]:
    harnesses = [harness for harness in Scope(setup).harnesses.values() if harness.logs]
    current_session = task.session.id if task.session else None
    return await asyncio.to_thread(_find, archive.of(task.workspace, task.id), harnesses, current_session)


def _find(folder: Folder, harnesses: list[Harness], current_session: str | None) -> list[HarnessLog]:
    names = (name for name in folder.names() if f"/{HARNESS_LOG}/" in name)
    oldest_first = sorted(names, key=lambda name: folder.path(name).stat().st_mtime_ns)
    copies = {name.rpartition(f"/{HARNESS_LOG}/")[2]: name for name in oldest_first}
    logs = {name: HarnessLog(name, copy, True, content(folder.path(copy))) for name, copy in copies.items()}
    for session in {name.partition("/")[0] for name in copies} | {current_session or ""}:
        for name, found in _on_disk(session, harnesses):
            logs[name] = HarnessLog(name, copies.get(name), False, found)
    return list(logs.values())


def _on_disk(session: str, harnesses: Iterable[Harness]) -> Iterator[tuple[str, Iterator[bytes]]]:
    for harness in harnesses:
        with suppress(*UNREADABLE):  # Then the copy is shown, and marked as one.
            for name, found in OwnLog(harness, agent_environment(harness), session).files().items():
                yield f"{session}/{name}", found
