"""Rows for contests, Epics, tickets and pull requests."""

from domain.log import Event
from domain.tasks import events as e
from domain.tasks.narration.row import Row
from domain.tasks.state import Task
from domain.text import listing


def of_contest(event: Event, task: Task) -> Row | None:
    match event:
        case e.EntrantsNamed():
            return Row("TASK", f"Best of {len(event.entrants)}: {listing([f'#{n}' for n in event.entrants], 8)}")
        case e.Entered():
            return Row("TASK", f"An entrant of Task {event.parent}")
        case e.EntryFinished():
            return Row("TASK", f"Done: its work waits on {task.begun.branch} to be judged", "good")
        case e.JudgeUndecided():
            return Row("CRITIC", f"The judge chose no winner: {event.reason}", "waiting")
        case e.WinnerChosen():
            return Row("TASK", f"Entrant #{event.entrant} wins. {event.reason}", "good")
        case e.WorkHandedOver():
            return Row("TASK", f"Won: Task {task.parent} merges its work", "good")
    return None


def of_ticket(event: Event, task: Task) -> Row | None:
    issue = f"issue {task.ticket.ref}" if task.ticket else "the issue"
    match event:
        case e.TicketMirrored(ticket=ticket):
            labels = f", labelled {listing(ticket.labels, 10)}" if ticket.labels else ""
            return Row("TRACKER", f"Mirrors {issue}{labels}" if ticket.open else f"The tracker closed {issue}")
        case e.TicketWithdrawn():
            return Row("TRACKER", "A draft again: there is nothing in it for agents")
        case e.TicketReopened():
            return Row("TRACKER", f"The tracker reopened {issue}")
        case e.TicketMarked():
            return Row("TRACKER", f"{event.mark.capitalize()} {issue}")
        case e.TicketWriteFailed():
            return Row("TRACKER", f"Could not update {issue}, and will try again: {event.reason}", "waiting")
    return None


def of_epic(event: Event, task: Task) -> Row | None:
    match event:
        case e.MembersChanged():
            return Row("EPIC", f"Members: {listing([f'#{member}' for member in event.members], 30) or 'none'}")
        case e.EpicJoined():
            return Row("EPIC", f"A Member of Epic {event.epic}" if event.epic else "Left its Epic")
        case e.EpicBranchCut():
            return Row("GIT", f"Created {event.branch} at {event.commit[:8]}")
        case e.EpicRefreshed():
            return Row("GIT", f"Refreshed from the base at {event.onto[:8]}")
        case e.RefreshConflicted():
            return Row("GIT", f"The Refresh conflicts in {listing(event.paths)}: see Task {event.by}", "waiting")
    return None


def of_proposal(event: Event, task: Task) -> Row | None:
    match event:
        case e.ProposalOrdered():
            return Row("FORGE", "Proposing the work")
        case e.BranchPushed(pull_request=pushed):
            return Row("FORGE", f"Pushed {pushed.head[:8]} to {pushed.branch} on origin")
        case e.OthersPushed(pull_request=pushed):
            return Row("FORGE", f"Somebody else pushed {pushed.theirs!s:.8} to {pushed.branch}")
        case e.PullRequestOpened(pull_request=opened):
            return Row("FORGE", f"Opened {opened.url}", "good")
        case e.PullRequestDropped(pull_request=pushed):
            return Row("FORGE", f"Pull request {pushed.dropped} ended without this work")
        case e.ProposalHeld() if event.hold:
            return Row("FORGE", event.hold.reason, "waiting")
        case e.PullRequestMerged():
            return Row("FORGE", f"The pull request was merged into {event.base} as {event.commit[:8]}", "good")
    return None
