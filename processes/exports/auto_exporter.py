"""Orders an Export when a Task ends in a way that its Workspace exports."""

from domain.exports import export
from domain.exports.export import EXPORT
from domain.exports.settings import Disposition
from domain.log import Entry, Event
from domain.setup.scope import Scope
from domain.setup.state import SettingChanged, SettingReset
from domain.tasks.events import EntryFinished, TaskCancelled, TaskDeleted, TaskDone
from domain.tasks.fold import TASK
from processes.journal import Journal, Unit, Work

_ENDINGS: dict[type[Event], Disposition] = {
    TaskDone: "done",
    EntryFinished: "done",
    TaskCancelled: "cancelled",
    TaskDeleted: "deleted",
}


class AutoExporter:
    name = "auto-exporter"

    def __init__(self, journal: Journal) -> None:
        self._journal = journal

    def wants(self, entry: Entry) -> bool:
        return type(entry.event) in _ENDINGS or _changes_export_settings(entry)

    async def react(self, entries: list[Entry]) -> Unit[object] | None:
        setup, due = await self._journal.setup(), []
        for entry in entries:
            if disposition := _ENDINGS.get(type(entry.event)):
                task = await self._journal.load(TASK, int(entry.key))
                scope = Scope(setup, task.workspace)
                if export.chosen(scope, disposition) and export.worth_exporting(
                    task, disposition, await self._with(entry)
                ):
                    due.append((entry, scope, task, disposition))

        async def order(work: Work) -> None:
            for ending, scope, task, disposition in due:
                work.because(ending.position)
                number = await work.number(EXPORT)
                await work.record(EXPORT, number, export.order(number, scope, task, disposition))

        # Even an empty unit saves the position. Without it, a restart would judge old endings by new settings.
        return order if due or any(map(_changes_export_settings, entries)) else None

    async def _with(self, entry: Entry) -> set[type[Event]]:
        return {type(other.event) for other in await self._journal.log.stream(entry.stream) if other.at == entry.at}


def _changes_export_settings(entry: Entry) -> bool:
    return isinstance(entry.event, SettingChanged | SettingReset) and entry.event.key.startswith("export.")
