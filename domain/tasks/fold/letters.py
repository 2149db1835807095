"""Agent Messages."""

from datetime import datetime

from msgspec.structs import replace

from domain.tasks import events as e
from domain.tasks.fold.changes import Changes
from domain.tasks.state import Task


def of_message(task: Task, event: e.TaskEvent, at: datetime) -> Changes:
    match event:
        case e.LetterSent() | e.LetterReceived():
            return {"letters": (*task.letters, event.letter)}
        case e.LetterDelivered():
            which = event.id, event.recipient
            letters = (
                replace(one, receipt="delivered") if (one.id, one.recipient) == which else one for one in task.letters
            )
            return {"letters": tuple(letters)}
    return {}
