"""Asking the tracker about one Task's issue, at the two moments when the last poll is not recent enough."""

from domain.log import Events
from domain.setup.state import Setup
from domain.tasks.state import Task
from domain.trackers import mirror
from domain.trackers.port import Issue, Resolved
from domain.trackers.settings import ENABLED
from processes.surroundings import Surroundings


async def tracker_of(surroundings: Surroundings, task: Task, setup: Setup) -> Resolved | None:
    """None if the Task is native, or its Workspace no longer mirrors the tracker that it came from."""
    scope = task.scope(setup)
    if task.ticket is None or not scope[ENABLED]:
        return None
    resolved = await surroundings.tracker(scope)
    return resolved if resolved.source == task.ticket.source else None


async def vouch(surroundings: Surroundings, task: Task, setup: Setup) -> Events:
    """Before an agent reads it."""
    if task.ticket is None or (resolved := await tracker_of(surroundings, task, setup)) is None:
        return mirror.vouch_unasked(task)
    # The text is read first, so that an edit in between is one that the second question sees.
    issue, outsider = await resolved.tracker.issue(task.ticket.ref), None
    if mirror.wanted(task, issue):
        label = resolved.triage.epic if task.epic else mirror.marking_label(task, resolved.triage)
        outsider = await resolved.tracker.edited_by_outsider(issue.ref, label)
    return mirror.vouch(task, issue, resolved.triage, outsider)


async def closed_upstream(surroundings: Surroundings, task: Task, setup: Setup) -> Issue | None:
    """Before its work is merged."""
    if task.ticket is None or (resolved := await tracker_of(surroundings, task, setup)) is None:
        return None
    issue = await resolved.tracker.issue(task.ticket.ref)
    return None if mirror.wanted(task, issue) else issue
