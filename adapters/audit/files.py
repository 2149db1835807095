"""The Archive files that the log vouches for."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from adapters.archive import Archive, Folder
from adapters.store.mapper import EntryMapper
from domain.archive import ArchivedFile
from domain.audit.chain import Link
from domain.audit.report import Finding, Kind, Pruned
from domain.conversations import events as chat
from domain.errors import NotFoundError
from domain.exports.retention import ArchivePruned
from domain.log import Entry
from domain.tasks.events import FilesArchived, TaskCreated
from domain.tasks.fold import TASK

_OF_CONVERSATIONS = (chat.ConversationStarted, chat.Said, chat.PermissionAsked, chat.FilesArchived)
_TOPICS = {event.topic() for event in (TaskCreated, FilesArchived, ArchivePruned, *_OF_CONVERSATIONS)}


class _Owner(NamedTuple):
    name: str
    folder: Folder
    task_id: int | None = None


class Inventory:
    def __init__(self, archive: Archive) -> None:
        self._archive, self._mapper = archive, EntryMapper()
        self._owners: dict[str, _Owner] = {}
        self._pruned: dict[int, set[str]] = defaultdict(set)
        self._kept: dict[tuple[str, str], tuple[int, ArchivedFile]] = {}

    def __len__(self) -> int:
        return len(self._kept)

    def note(self, link: Link) -> None:
        if link.topic not in _TOPICS:
            return
        entry = self._mapper.entry(link.position, link.stream, link.version, link.topic, link.state)
        match entry.event:
            case TaskCreated(id=number, workspace=workspace):
                self._owners[entry.stream] = _Owner(f"Task {number}", self._archive.of(workspace, number), number)
            case chat.ConversationStarted(id=number, workspace=workspace):
                folder = self._archive.of_conversation(workspace, number)
                self._owners[entry.stream] = _Owner(f"Conversation {number}", folder)
            case FilesArchived(files=files) | chat.FilesArchived(files=files):
                self._keep(entry, files)
            case chat.Said(words=file) | chat.PermissionAsked(details=file):
                self._keep(entry, [file])
            case ArchivePruned(task_id=task_id, files=names):
                self._pruned[task_id].update(names)
                for name in names:
                    self._kept.pop((TASK.stream(task_id), name), None)

    def _keep(self, entry: Entry, files: Iterable[ArchivedFile]) -> None:
        if entry.stream in self._owners:
            self._kept |= {(entry.stream, file.name): (entry.position, file) for file in files}

    def check(self) -> Iterator[Finding]:
        for (stream, name), (position, file) in self._kept.items():
            owner = self._owners[stream]
            if fault := _fault(owner.folder, file):
                message = f"Archive file {name} of {owner.name} {fault[1]}."
                yield Finding(fault[0], message, position, owner.task_id, name)

    def excuses(self, finding: Finding) -> bool:
        """Only a Task's files are ever pruned."""
        return finding.task_id is not None and (TASK.stream(finding.task_id), finding.file) not in self._kept

    @property
    def pruned(self) -> list[Pruned]:
        return [Pruned(task_id, sorted(names)) for task_id, names in sorted(self._pruned.items())]


def _fault(folder: Folder, file: ArchivedFile) -> tuple[Kind, str] | None:
    try:
        path = folder.path(file.name)
        if not path.is_file():
            return "file_missing", "is missing, and was not pruned"
        with path.open("rb") as opened:
            same = hashlib.file_digest(opened, "sha256").hexdigest() == file.sha256
    except NotFoundError:
        return "file_altered", "was replaced by a link out of the Archive"
    except OSError as error:
        return "file_missing", f"cannot be read ({error.strerror})"
    return None if same else ("file_altered", "was altered: its SHA-256 is not the one in the log")
