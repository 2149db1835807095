"""The Archive files that the log vouches for."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator

from adapters.archive import Archive
from adapters.store.mapper import EntryMapper
from domain.archive import ArchivedFile
from domain.audit.chain import Link
from domain.audit.report import Finding, Kind, Pruned
from domain.errors import NotFoundError
from domain.exports.retention import ArchivePruned
from domain.tasks.events import FilesArchived, TaskCreated

_TOPICS = {event.topic() for event in (TaskCreated, FilesArchived, ArchivePruned)}


def highest_task(archive: Archive) -> int:
    numbers = (folder.name.removeprefix("task-") for folder in archive.root.glob("*/task-*"))
    return max((int(number) for number in numbers if number.isdecimal()), default=0)


class Inventory:
    def __init__(self, archive: Archive) -> None:
        self._archive, self._mapper = archive, EntryMapper()
        self._workspaces: dict[int, str] = {}
        self._pruned: dict[int, set[str]] = defaultdict(set)
        self._kept: dict[tuple[int, str], tuple[int, ArchivedFile]] = {}

    def __len__(self) -> int:
        return len(self._kept)

    def note(self, link: Link) -> None:
        if link.topic not in _TOPICS:
            return
        entry = self._mapper.entry(link.position, link.stream, link.version, link.topic, link.state)
        match entry.event:
            case TaskCreated(id=task_id, workspace=workspace):
                self._workspaces[task_id] = workspace
            case FilesArchived(files=files) if (task_id := int(entry.key)) in self._workspaces:
                self._kept |= {(task_id, file.name): (entry.position, file) for file in files}
            case ArchivePruned(task_id=task_id, files=names):
                self._pruned[task_id].update(names)
                for name in names:
                    self._kept.pop((task_id, name), None)

    def check(self) -> Iterator[Finding]:
        for (task_id, name), (position, file) in self._kept.items():
            if fault := self._fault(task_id, file):
                yield Finding(fault[0], f"Archive file {name} of Task {task_id} {fault[1]}.", position, task_id, name)

    def _fault(self, task_id: int, file: ArchivedFile) -> tuple[Kind, str] | None:
        try:
            path = self._archive.of(self._workspaces[task_id], task_id).path(file.name)
            if not path.is_file():
                return "file_missing", "is missing, and was not pruned"
            with path.open("rb") as opened:
                same = hashlib.file_digest(opened, "sha256").hexdigest() == file.sha256
        except NotFoundError:
            return "file_altered", "was replaced by a link out of the Archive"
        except OSError as error:
            return "file_missing", f"cannot be read ({error.strerror})"
        return None if same else ("file_altered", "was altered: its SHA-256 is not the one in the log")

    def excuses(self, finding: Finding) -> bool:
        return (finding.task_id, finding.file) not in self._kept

    @property
    def pruned(self) -> list[Pruned]:
        return [Pruned(task_id, sorted(names)) for task_id, names in sorted(self._pruned.items())]
