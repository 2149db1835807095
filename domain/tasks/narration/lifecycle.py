"""Rows for a Task as a whole, and for what an operator does to it."""

from domain.log import Event
from domain.tasks import events as e
from domain.tasks.narration.row import Row
from domain.tasks.state import Task
from domain.text import counted, listing


def of_task(event: Event, task: Task) -> Row | None:
    match event:
        case e.TaskCreated():
            return Row("TASK", "Created as a draft" if event.draft else "Created")
        case e.TaskDone():
            return Row("TASK", "Done", "good")
        case e.TaskEdited():
            edited = [name for name in event.__struct_fields__ if getattr(event, name) is not None]
            return Row("TASK", f"Edited: {listing(edited).replace('pins', 'settings')}")
        case e.TaskQueued():
            return Row("TASK", "Queued")
        case e.RunRequested():
            return Row("TASK", "Asked to run now")
        case e.TaskRetried():
            return Row("TASK", f"Retried, with guidance: {event.guidance}" if event.guidance else "Retried")
        case e.TaskEscalated():
            return Row("TASK", f"Escalated: {event.reason}", "bad")
        case e.TaskCancelled():
            return Row("TASK", "Cancelled")
        case e.TaskDeleted():
            return Row("TASK", "Deleted")
        case e.ReviewRequested():
            return Row("TASK", "Waiting for review", "waiting")
        case e.BudgetUnenforceable():
            return Row("TASK", event.reason, "waiting")
    return _steering(event)


def _steering(event: Event) -> Row | None:
    match event:
        case e.TaskSteered():
            return Row("STEER", f"Steer {event.number}: {event.text}")
        case e.PauseRequested():
            return Row("STEER", "Asked to pause")
        case e.TaskPaused():
            return Row("STEER", "Paused", "waiting")
        case e.TaskResumed():
            return Row("STEER", "Resumed")
        case e.TaskAccepted():
            return Row("STEER", f"Accepted, overriding {event.waived}" if event.waived else "Accepted", "good")
        case e.TaskRejected():
            comments = f", with {counted(len(event.comments), 'comment')}" if event.comments else ""
            return Row("STEER", f"Rejected{comments}: {event.reason}", "bad")
        case e.TaskExtended(extension=more):
            added = {f"{more.minutes:g} minutes": more.minutes, f"${more.dollars:,.2f}": more.dollars}
            added[f"{more.tokens:,} tokens"] = more.tokens
            return Row("STEER", f"Extended by {listing([text for text, amount in added.items() if amount])}")
        case e.TaskClosed():
            return Row("STEER", "Closed")
        case e.RevertRequested():
            return Row("STEER", f"Task {event.by} is to revert this")
    return None
