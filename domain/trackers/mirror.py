"""How a tracker's issues become Tasks, and what Harmonic owes the tracker in return."""

from collections.abc import Iterable, Mapping
from hashlib import sha256
from typing import Literal

from msgspec.structs import replace

from domain.log import Event, Events, Value
from domain.tasks import events as e
from domain.tasks.commands import MAX_BLOCKERS, MAX_TEXT, MAX_TITLE
from domain.tasks.state import State, Task, Ticket
from domain.text import one_line
from domain.trackers.port import Issue, Triage

Mark = Literal["claimed", "released", "closed"]

_AT_REST = (State.DRAFT, State.READY, State.ESCALATED, State.CANCELLED)
_RESEARCH = "wayfinder:research"


class Links(Value, frozen=True):
    """An issue's links, as the ids of Tasks."""

    blockers: tuple[int, ...] = ()
    epic: int | None = None


class Survey:
    """One complete poll."""

    def __init__(self, source: str, triage: Triage, issues: Iterable[Issue]) -> None:
        self._source, self._triage = source, triage
        self.issues = {issue.ref: issue for issue in issues}
        self._parents = {issue.parent for issue in self.issues.values() if issue.parent != issue.ref}

    def is_epic(self, issue: Issue) -> bool:
        return issue.epic or issue.ref in self._parents or _has(issue, self._triage.epic) or self._is_map(issue)

    def create(self, task_id: int, workspace: str, issue: Issue) -> Events:
        """One with links starts as a draft, since what it links to may not be a Task yet."""
        ticket = self.ticket(issue)
        draft = bool(ticket.not_for_agents or issue.blockers or issue.parent or self.is_epic(issue))
        created = e.TaskCreated(task_id, workspace, _title(issue), _prompt(issue), draft, {}, ())
        return [created, e.TicketMirrored(ticket), *self._formed(issue)]

    def ticket(self, issue: Issue) -> Ticket:
        labels = tuple(sorted(one_line(label, 200) for label in issue.labels))
        research = _has(issue, _RESEARCH)
        return Ticket(self._source, issue.ref, issue.url, labels, issue.state == "open", self._unfit(issue), research)

    def links(self, issue: Issue, ids: Mapping[str, int]) -> Links:
        """A Member waits for whatever its Epic does. An outsider waits for a Member until its whole Epic is merged."""
        parent = self.issues.get(issue.parent or "") if issue.parent != issue.ref else None
        refs = {*issue.blockers, *(parent.blockers if parent else ())}
        for blocker in [self.issues[ref] for ref in refs if ref in self.issues]:
            theirs = self.issues.get(blocker.parent or "")
            if theirs and theirs is not parent and theirs.state == "open" and not self._is_map(theirs):
                refs.add(theirs.ref)
        refs -= {issue.ref, issue.parent}
        blockers = tuple(sorted(ids[ref] for ref in refs if ref in ids))[:MAX_BLOCKERS]
        return Links(blockers, ids.get(parent.ref) if parent and parent.state == "open" else None)

    def follow(self, task: Task, issue: Issue, links: Links) -> Events:
        """What brings a Task in line with its issue. For an issue that has not changed, nothing."""
        assert task.ticket
        if task.deleted or task.publishing:
            return []
        if issue.state != "open":
            return end(task, issue)
        ticket, reopened = self.ticket(issue), task.finished and not task.ticket.open
        if task.finished and not reopened:
            return [e.TicketMirrored(ticket)] if task.state is State.CANCELLED and ticket != task.ticket else []
        events: list[Event] = [e.TicketReopened()] if reopened else []
        state = State.DRAFT if reopened else task.state
        events += [e.TicketMirrored(ticket)] if ticket != task.ticket else []
        events += self._formed(issue) if not (task.epic or task.attempts) else []
        events += _reworded(task, issue) if state in _AT_REST and not task.parked else []
        if links.epic != task.member_of and (task.site is None or task.epic):
            events.append(e.EpicJoined(links.epic, left=task.member_of))
        if task.epic or any(isinstance(event, e.EpicFormed) for event in events):
            return [*events, *([e.TicketWithdrawn()] if state is State.READY and not task.epic else [])]
        events += [e.TaskEdited(blockers=links.blockers)] if links.blockers != task.blockers else []
        if state is State.DRAFT and not ticket.not_for_agents:
            events.append(e.TaskQueued())
        # Only the change counts, so that an operator may queue by hand a ticket that was never marked.
        elif state is State.READY and ticket.not_for_agents and not task.ticket.not_for_agents:
            events.append(e.TicketWithdrawn())
        return events

    def _is_map(self, issue: Issue) -> bool:
        return _has(issue, self._triage.wayfinder_map)

    def _formed(self, issue: Issue) -> Events:
        return [e.EpicFormed(issue.ref, self._is_map(issue))] if self.is_epic(issue) else []

    def _unfit(self, issue: Issue) -> str | None:
        triage = self._triage
        if self.is_epic(issue):
            return "It is an Epic."
        if _has(issue, triage.ready_for_human):
            return f"Its issue is for a person ({triage.ready_for_human})."
        planning = [label for label in issue.labels if label.casefold().startswith("wayfinder:")]
        if planning and not _has(issue, _RESEARCH):
            return f"Its issue is a planning ticket for a person ({one_line(planning[0], 60)})."
        if not (planning or _has(issue, triage.ready_for_agent)):
            return f"Its issue is not labelled {triage.ready_for_agent}."
        return None


def end(task: Task, issue: Issue) -> Events:
    """The issue is closed upstream. Work that was not merged stays under a ref."""
    if task.ticket is None or not task.ticket.open or task.publishing:
        return []
    if task.state is State.PROPOSED and issue.state == "done":
        return []  # Merging its pull request closes the issue. The Task is done once the base has been fetched.
    closed = e.TicketMirrored(replace(task.ticket, open=False))
    if task.finished:
        return [closed]
    return [closed, e.TicketEnded(), e.TaskDone() if issue.state == "done" else e.TaskCancelled()]


def vouch(task: Task, issue: Issue, outsider: str | None) -> Events:
    """The last look before an agent is given the issue's text."""
    if issue.state != "open":
        return end(task, issue) or [e.TaskEscalated("Its issue is closed. Reopen it, or cancel the Task.")]
    digest = sha256(_prompt(issue).encode()).hexdigest()
    if outsider is None or digest == task.shown_text:
        return [*_reworded(task, issue), e.TicketVouched()]
    editor = one_line(outsider, 80)
    reason = f"{editor} changed the issue after it was marked ready, and could not have marked it. Read it first."
    return [*_reworded(task, issue), e.TicketDistrusted(editor, digest), e.TaskEscalated(reason)]


def marking_label(task: Task, triage: Triage) -> str:
    return _RESEARCH if task.ticket and task.ticket.research else triage.ready_for_agent


def owed(task: Task) -> tuple[Mark, str | None] | None:
    """What the tracker should be told now, and the comment that goes with it."""
    if task.ticket is None or not task.ticket.open:
        return None
    mark: Mark | None = None
    comment = None
    if task.state is State.WORKING and not task.epic:
        mark = "claimed"
    elif task.state is State.DONE and task.attempts:
        left = task.site and task.site.isolation == "worktree" and not task.merge_commit
        mark, comment = "released" if left else "closed", _closing_words(task, bool(left))
    elif task.state is State.CANCELLED and task.closed:
        mark, comment = "closed", f"Closed by an operator of Harmonic (Task {task.id})."
    elif task.state in (State.ESCALATED, State.CANCELLED, State.DRAFT) and task.ticket_mark == "claimed":
        mark = "released"
    return (mark, comment) if mark and mark != task.ticket_mark else None


def _closing_words(task: Task, left: bool) -> str:
    by = f"Harmonic ({'Epic' if task.epic else 'Task'} {task.id})"
    if left:
        return f"{by} left its work on the branch `{task.begun.branch}`."
    if task.merge_commit:
        checks = "Its checks passed." if task.verified else "It was not verified."
        return f"{by} merged this into `{task.attempt.plan.base}` as {task.merge_commit}. {checks}"
    return f"{by} finished this."


def _reworded(task: Task, issue: Issue) -> Events:
    title, prompt = _title(issue), _prompt(issue)
    return [e.TaskEdited(title=title, prompt=prompt)] if (title, prompt) != (task.title, task.prompt) else []


def _title(issue: Issue) -> str:
    return one_line(_clean(issue.title), MAX_TITLE) or f"Issue {issue.ref}"


def _prompt(issue: Issue) -> str:
    text = _clean(f"{issue.title}\n\n{issue.body}").strip()
    return (
        text if len(text) <= MAX_TEXT else f"{text[: MAX_TEXT - 500]}\n\n[Cut here. The rest is at {issue.url[:400]}]"
    )


def _clean(text: str) -> str:
    return text.replace("\0", "").replace("\r\n", "\n").encode(errors="replace").decode()


def _has(issue: Issue, label: str) -> bool:
    return label.casefold() in (own.casefold() for own in issue.labels)
