"""What ties a Task to others and to the outside: contests, Epics, tickets and pull requests."""

from datetime import datetime

from msgspec.structs import replace

from domain.costs import with_spend
from domain.setup.settings import HARNESS, MODEL
from domain.tasks import events as e
from domain.tasks.fold.changes import Changes, resting, with_attempt, without_branch
from domain.tasks.state import (
    Contest,
    Epic,
    Site,
    State,
    Task,
)


def of_contest(task: Task, event: e.TaskEvent, at: datetime) -> Changes:
    contest = task.contest or Contest()
    match event:
        case e.ContestOpened():
            return {"contest": Contest(), "order": None}
        case e.EntrantsNamed():
            return {"contest": Contest(event.entrants), "entrants": task.entrants + event.entrants}
        case e.EntrantSpent():
            return {"entrants_spending": with_spend(task.entrants_spending, event.spend)}
        case e.Entered():
            return {"parent": event.parent, "from_tracker": event.from_tracker}
        case e.EntryFinished():
            return resting(State.DONE) | {"kept_refs": (*task.kept_refs, f"refs/heads/{task.begun.branch}")}
        case e.ContestClosed():
            return {"contest": replace(contest, passed=event.passed)}
        case e.WinnerChosen():
            return {"contest": replace(contest, winner=event.entrant), "order": None}
        case e.WorkAdopted(plan=plan):
            pins = task.pins | {HARNESS.key: plan.harness, MODEL.key: plan.model}
            work = {"plan": plan, "candidate": event.candidate, "waived": event.waived}
            return {"site": event.site, "pins": pins} | with_attempt(task, start_commit=event.site.start_commit, **work)
        case e.WorkHandedOver():
            return without_branch(task, task.begun.branch)
    return {}


def of_ticket(task: Task, event: e.TaskEvent, at: datetime) -> Changes:
    match event:
        case e.TicketMirrored():
            return {"ticket": event.ticket, "from_tracker": True}
        case e.TicketWithdrawn():
            return {"state": State.DRAFT}
        case e.TicketReopened():
            site = task.site if task.site and task.site.isolation == "worktree" else None
            afresh = dict.fromkeys(("ticket_mark", "merge_commit", "pull_request", "reverted_by", "shown_text"))
            return resting(State.DRAFT) | afresh | {"spent": 0, "closed": False, "site": site}
        case e.TicketDistrusted() | e.TicketVouched():
            return {"shown_text": event.digest}
        case e.TicketMarked() if task.ticket:
            ticket = replace(task.ticket, open=task.ticket.open and event.mark != "closed")
            return {"ticket": ticket, "ticket_mark": event.mark, "ticket_problem": None}
        case e.TicketWriteFailed():
            return {"ticket_problem": event.reason}
    return {}


def of_epic(task: Task, event: e.TaskEvent, at: datetime) -> Changes:
    match event:
        case e.EpicFormed():
            return {"epic": Epic(event.ref, event.map)}
        case e.MembersChanged() if task.epic:
            return {"epic": replace(task.epic, members=event.members)}
        case e.EpicJoined():
            return {"member_of": event.epic, "merges_in": event.merges_in}
        case e.EpicBranchCut():
            return {"site": Site("worktree", event.branch, event.commit, event.commit)}
        case e.EpicRefreshed() if task.site:
            return {"site": replace(task.site, based_on=event.onto)}
        case e.RefreshConflicted() if task.epic:
            return {"epic": replace(task.epic, refresh_task=event.by)}
    return {}


def of_proposal(task: Task, event: e.TaskEvent, at: datetime) -> Changes:
    match event:
        case e.ProposalOrdered():
            return resting(State.PROPOSED) | with_attempt(task, outcome="passed")
        case e.BranchPushed() | e.OthersPushed() | e.PullRequestOpened() | e.PullRequestDropped():
            return {"pull_request": event.pull_request}
        case e.ProposalHeld():
            return {"hold": event.hold}
        case e.FeedbackReceived():
            return {"feedback_seen": (*task.feedback_seen, event.key)}
        case e.PullRequestMerged():
            return {"merge_commit": event.commit}
    return {}
