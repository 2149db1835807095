"""Which of several events it was that let a Task start."""

from collections.abc import Sequence

from domain.log import Entry
from domain.setup.state import SettingChanged, SettingReset
from domain.tasks import events as e
from domain.tasks.state import Task

_ONLY_READIES_ITSELF = (e.TaskCreated, e.TaskQueued, e.TaskEdited, e.RunRequested, e.TaskRetried)


def of_start(task: Task, recent: Sequence[Entry]) -> int | None:
    """`recent` are the events that the Auto-Runner has heeded since it last looked.

    The last thing that made this Task ready comes first: an event of its own, a blocker that is done, or a switch.
    Failing that it was ready before, and waited for a slot or a setting.
    """

    def readied(entry: Entry) -> bool:
        if isinstance(entry.event, SettingChanged | SettingReset):
            return entry.event.key.startswith("autoRunner.") and made_room(entry)
        if not isinstance(entry.event, e.TaskEvent):
            return False
        return int(entry.key) == task.id or (isinstance(entry.event, e.TaskDone) and int(entry.key) in task.blockers)

    def made_room(entry: Entry) -> bool:
        if isinstance(entry.event, SettingChanged | SettingReset):
            return entry.event.workspace in (None, task.workspace)
        return not isinstance(entry.event, _ONLY_READIES_ITSELF)

    return next((entry.position for test in (readied, made_room) for entry in recent[::-1] if test(entry)), None)
