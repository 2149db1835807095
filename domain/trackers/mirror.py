"""How a tracker's issues become Tasks."""

from collections.abc import Iterable, Mapping
from hashlib import sha256

from msgspec.structs import replace

from domain.log import Event, Events, Value
from domain.tasks import events as e
from domain.tasks.commands import MAX_BLOCKERS, MAX_TEXT, MAX_TITLE
from domain.tasks.state import State, Task, Ticket
from domain.tasks.steps import Vouch
from domain.text import listing, one_line
from domain.trackers.links import loops
from domain.trackers.port import RESEARCH, Issue, Triage

_AT_REST = (State.DRAFT, State.READY, State.CANCELLED)
"""Not escalated: Extend and Accept go on from there in the same Attempt, with no new look at who wrote the text."""


class Links(Value, frozen=True):
    """An issue's links, as the ids of Tasks."""

    blockers: tuple[int, ...] = ()
    epic: int | None = None


class Survey:
    """One complete poll."""

    def __init__(self, source: str, triage: Triage, issues: Iterable[Issue]) -> None:
        self._source, self._triage = source, triage
        self.issues = {issue.ref: issue for issue in issues}
        self._open = {ref: issue for ref, issue in self.issues.items() if issue.state == "open"}
        self._parents = {issue.parent for issue in self.issues.values() if issue.parent != issue.ref}

    def is_epic(self, issue: Issue) -> bool:
        return issue.epic or issue.ref in self._parents or _has(issue, self._triage.epic) or self._is_map(issue)

    def create(self, task_id: int, workspace: str, issue: Issue) -> Events:
        """One with links starts as a draft, since what it links to may not be a Task yet."""
        ticket = self._ticket(issue, self.is_epic(issue))
        draft = bool(ticket.not_for_agents or issue.blockers or issue.parent)
        created = e.TaskCreated(task_id, workspace, _title(issue), _prompt(issue), draft, {}, ())
        return [created, e.TicketMirrored(ticket), *self._formed(issue)]

    def _ticket(self, issue: Issue, epic: bool) -> Ticket:
        labels = tuple(sorted(one_line(label, 200) for label in issue.labels))
        held = issue.held or self._open.get(issue.parent or "", issue).held
        unfit = "It is an Epic." if epic else unmarked(issue, self._triage) or held
        return Ticket(self._source, issue.ref, issue.url, labels, issue.state == "open", unfit, _has(issue, RESEARCH))

    def behind(self, tasks: Mapping[str, Task]) -> list[tuple[int, Issue, Links]]:
        """The Tasks that have something to follow, Epics before their Members.

        `tasks` holds the Task of each issue here, and of each blocker, that has one.
        """
        issues = sorted(
            (one for one in self.issues.values() if one.ref in tasks), key=lambda one: not self.is_epic(one)
        )
        links = {issue.ref: self._links(issue, tasks) for issue in issues}
        held = self._deadlocked(links, tasks)
        linked = ((tasks[one.ref], held.get(one.ref, one), links[one.ref]) for one in issues)
        return [(task.id, issue, links) for task, issue, links in linked if self.follow(task, issue, links)]

    def follow(self, task: Task, issue: Issue, links: Links) -> Events:
        """What brings a Task in line with its issue. For an issue that has not changed, nothing."""
        assert task.ticket
        if task.deleted or task.publishing:
            return []
        if issue.state != "open":
            return end(task, issue)
        epic = task.epic is not None or (self.is_epic(issue) and not task.attempts)
        ticket, reopened = self._ticket(issue, epic), task.finished and not task.ticket.open
        if task.finished and not reopened:
            return [e.TicketMirrored(ticket)] if task.state is State.CANCELLED and ticket != task.ticket else []
        events: list[Event] = [e.TicketReopened()] if reopened else []
        state = State.DRAFT if reopened else task.state
        events += [e.TicketMirrored(ticket)] if ticket != task.ticket else []
        events += self._formed(issue) if not (task.epic or task.attempts) else []
        events += _reworded(task, issue) if state in _AT_REST and not (task.parked or _by_hand(task, state)) else []
        if links.epic != task.member_of and (task.site is None or task.epic):
            events.append(e.EpicJoined(links.epic, left=task.member_of))
        if epic:
            return [*events, *([e.TicketWithdrawn()] if state is State.READY and not task.epic else [])]
        events += [e.TaskEdited(blockers=links.blockers)] if links.blockers != task.blockers else []
        if state is State.DRAFT and not ticket.not_for_agents:
            events.append(e.TaskQueued())
        # Only the change counts, so that an operator may queue by hand a ticket that was never marked.
        elif state is State.READY and ticket.not_for_agents and not task.ticket.not_for_agents:
            events.append(e.TicketWithdrawn())
        return events

    def _links(self, issue: Issue, tasks: Mapping[str, Task]) -> Links:
        """A Member waits for whatever its Epic does. An outsider waits for a Member until its whole Epic is merged."""
        above = self._above(issue, tasks)
        own = {tasks[epic.ref].id for epic in (issue, *above)}
        inherited = [ref for epic in above for ref in epic.blockers if not self._is_under(ref, epic, tasks)]
        blockers: set[int] = set()
        for ref in (*issue.blockers, *inherited):
            # Nobody can retry a deleted Task, so it blocks only for as long as its issue is open.
            if (blocker := tasks.get(ref)) and not (blocker.deleted and ref not in self._open):
                blockers |= {blocker.id, *self._carrier(ref, blocker, tasks)}
        return Links(tuple(sorted(blockers - own))[:MAX_BLOCKERS], tasks[above[0].ref].id if above else None)

    def _deadlocked(self, links: Mapping[str, Links], tasks: Mapping[str, Task]) -> dict[str, Issue]:
        """Issues that wait for themselves, each held with the reason. An Epic waits for its Members."""
        refs = {tasks[ref].id: ref for ref in links if ref in self._open and _will_run(tasks[ref])}
        epics = {id_ for id_, ref in refs.items() if tasks[ref].epic or self.is_epic(self._open[ref])}
        waits = {id_: set() if id_ in epics else set(links[ref].blockers) for id_, ref in refs.items()}
        for id_, ref in refs.items():
            if (epic := links[ref].epic) is not None and epic in waits:
                waits[epic].add(id_)
        held: dict[str, Issue] = {}
        for loop in loops(waits):
            names = listing([f"the whole Epic {refs[id_]}" if id_ in epics else refs[id_] for id_ in loop], 8)
            why = f"These issues wait for each other: {names}. Remove one of their links in the tracker."
            held |= {refs[id_]: replace(self._open[refs[id_]], held=why) for id_ in loop if id_ not in epics}
        return held

    def _above(self, issue: Issue, tasks: Mapping[str, Task]) -> list[Issue]:
        """Its open Epics, nearest first. A parent that has already run as a Task is none."""
        line = [issue]
        while (parent := self._open.get(line[-1].parent or "")) and parent not in line:
            task = tasks.get(parent.ref)
            if task is None or task.deleted or (task.attempts and not task.epic):
                break
            line.append(parent)
        return line[1:]

    def _is_under(self, ref: str, epic: Issue, tasks: Mapping[str, Task]) -> bool:
        """People often make an Epic depend on its own Members, which must not then wait for each other."""
        if ref in self._open:
            return epic in self._above(self._open[ref], tasks)
        return ref in tasks and tasks[ref].member_of == tasks[epic.ref].id

    def _carrier(self, ref: str, blocker: Task, tasks: Mapping[str, Task]) -> list[int]:
        """The Epic on whose branch the blocker's work is, or will be."""
        if blocker.finished:
            on_branch = blocker.attempts and blocker.attempt.plan.base.startswith("epic/")
            return [blocker.member_of] if on_branch and blocker.member_of else []
        above = self._above(self._open[ref], tasks) if ref in self._open else []
        return [tasks[epic.ref].id for epic in above[:1] if not self._is_map(epic)]

    def _is_map(self, issue: Issue) -> bool:
        return _has(issue, self._triage.wayfinder_map)

    def _formed(self, issue: Issue) -> Events:
        return [e.EpicFormed(issue.ref, self._is_map(issue))] if self.is_epic(issue) else []


def _will_run(task: Task) -> bool:
    """For a Task whose issue is open. One that ended with its issue runs again."""
    return not task.deleted and not (task.finished and task.ticket and task.ticket.open)


def unmarked(issue: Issue, triage: Triage) -> str | None:
    """Why its labels keep it from agents."""
    if _has(issue, triage.ready_for_human):
        return f"Its issue is for a person ({triage.ready_for_human})."
    planning = [label for label in issue.labels if label.casefold().startswith("wayfinder:")]
    if planning and not _has(issue, RESEARCH):
        return f"Its issue is a planning ticket for a person ({one_line(planning[0], 60)})."
    if not (planning or _has(issue, triage.ready_for_agent)):
        return f"Its issue is not labelled {triage.ready_for_agent}."
    return None


def wanted(task: Task, issue: Issue) -> bool:
    """Trackers and people close a parent along with its last child, before the Members' work is on the base."""
    carries_work = task.epic and task.site and not task.finished and task.state is not State.DRAFT
    return issue.state == "open" or (issue.state == "done" and bool(carries_work))


def end(task: Task, issue: Issue) -> Events:
    """The issue is closed upstream. Work that was not merged stays under a ref."""
    if task.ticket is None or not task.ticket.open or task.publishing or wanted(task, issue):
        return []
    if task.state is State.PROPOSED and issue.state == "done":
        return []  # Merging its pull request closes the issue. The Task is done once the base has been fetched.
    closed = e.TicketMirrored(replace(task.ticket, open=False))
    if task.state is State.CANCELLED and issue.state == "done" and not (task.closed or task.deleted):
        return [closed, e.TaskDone()]  # Someone else did the work, so what it blocks may start.
    if task.finished:
        return [closed]
    return [closed, e.TicketEnded(), e.TaskDone() if issue.state == "done" else e.TaskCancelled()]


def vouch(task: Task, issue: Issue, triage: Triage, outsider: str | None) -> Events:
    """The last look before an agent is given the issue's text."""
    if not wanted(task, issue):
        return end(task, issue) or [e.TaskEscalated("Its issue is closed. Reopen it, or cancel the Task.")]
    if task.ticket and not task.ticket.not_for_agents and (why := unmarked(issue, triage)):
        return [e.TaskEscalated(f"{why} It was marked for agents at the last poll.")]
    editor = one_line(outsider or "", 80)
    doubt = f"{editor} changed the issue after it was marked ready, and could not have marked it." if editor else None
    if _by_hand(task, State.READY) and (task.shown_text or _prompt(issue) != task.prompt):
        doubt = doubt or "Its issue changed after it was queued by hand."
    return [*_reworded(task, issue), *_trust(task, _prompt(issue), editor, doubt)]


def vouch_unasked(task: Task) -> Events:
    doubt = "Its tracker is no longer mirrored, so Harmonic cannot ask who wrote its text, or whether it is still open."
    return _trust(task, task.prompt, "", doubt)


def unvouched(task: Task) -> bool:
    """Whether its words may be a stranger's that nobody has stood behind. Tickets that are files have no strangers."""
    if task.ticket is None or task.ticket.source.startswith("local-markdown:"):
        return False
    orders = task.attempt.orders if task.attempts else ()
    return not orders or orders[-1].step == Vouch() or _digest(task.prompt) != task.shown_text


def _digest(text: str) -> str:
    return sha256(text.encode()).hexdigest()


def _by_hand(task: Task, state: State) -> bool:
    """With no label to vouch for its issue, only the text that the operator queued is trusted."""
    return state is State.READY and not task.epic and bool(task.ticket and task.ticket.not_for_agents)


def _trust(task: Task, text: str, editor: str, doubt: str | None) -> Events:
    digest = _digest(text)
    if doubt is None or digest == task.shown_text:
        return [e.TicketVouched(digest)]
    return [e.TicketDistrusted(editor, digest), e.TaskEscalated(f"{doubt} Read it first.")]


def marking_label(task: Task, triage: Triage) -> str:
    return RESEARCH if task.ticket and task.ticket.research else triage.ready_for_agent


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
