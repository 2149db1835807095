"""Giving a Task a slot, and the plan that its next Attempt runs under."""

from datetime import datetime

from domain.errors import HarmonicError
from domain.log import Events
from domain.setup import settings as s
from domain.setup.checks import Check, Command
from domain.setup.scope import Installed, Scope
from domain.setup.settings import Pair
from domain.setup.state import Setup
from domain.tasks import events as e
from domain.tasks import routing
from domain.tasks.attempts import order
from domain.tasks.state import Plan, State, Task
from domain.tasks.steps import Order, Prepare, Vouch


def start(task: Task, epic: Task | None, setup: Setup, installed: Installed, now: datetime) -> Events:
    """Go on with the open Attempt, or begin the next. `epic` is the one that the Task is a Member of."""
    if task.state is not State.READY:
        return []
    started = e.TaskStarted(task.runs + 1)
    if task.parked:
        return [started, *order(task, task.parked)]
    scope, number = task.scope(setup), len(task.attempts) + 1
    try:
        route = _first_entrant(task, scope) or routing.choose(task, scope, installed)
    except HarmonicError as problem:
        return [e.TaskEscalated(str(problem))]
    plan = _plan(task, epic, scope, route, _session_for(task, scope, route, now))
    before = _route(task.attempt.plan) if task.attempts else route
    first = Vouch() if task.ticket else Prepare()
    return [
        started,
        e.AttemptStarted(number, plan),
        *([e.RouteChanged(before, route)] if before != route else []),
        e.ContestOpened(plan.entrants)
        if plan.entrants and not task.ticket
        else e.StepOrdered(Order(task.orders + 1, number, first)),
    ]


def session_to_restore(task: Task) -> str | None:
    """An Attempt keeps its Session across pauses and restarts."""
    own = task.session and task.session.attempt == task.attempt.number
    return task.session.id if task.session and own else task.attempt.plan.session


def _first_entrant(task: Task, scope: Scope) -> Pair | None:
    alone = task.site or task.parent or task.reverts or task.epic or task.merges_in or task.member_of
    return scope[s.BEST_OF][0] if len(scope[s.BEST_OF]) > 1 and not alone else None


def _plan(task: Task, epic: Task | None, scope: Scope, route: Pair, session: str | None) -> Plan:
    contest = _first_entrant(task, scope) is not None
    isolation = "worktree" if contest else task.isolation or scope[s.ISOLATION]
    line = scope[s.SETUP_COMMAND] if isolation == "worktree" else None
    into_epic = epic.epic.branch if epic and epic.epic and not (epic.epic.map or epic.finished or task.epic) else None
    research = task.ticket is not None and task.ticket.research
    label = routing.applying(task, scope)
    return Plan(
        route.harness,
        route.model,
        isolation,
        into_epic if into_epic and isolation == "worktree" else scope.base_branch,
        _checks(task, scope),
        scope[s.MAX_ATTEMPTS],
        review=scope[s.REVIEW] and not task.merges_in,
        setup=Command("setup", ("sh", "-c", line), timeout_seconds=scope[s.SETUP_TIMEOUT]) if line else None,
        session=session,
        judge=scope[s.JUDGE],
        entrants=scope[s.BEST_OF] if contest else (),
        fate="leave-branch" if research else "merge" if into_epic else scope[s.FATE],
        continues=scope[s.CONTINUES] if task.ticket and not (task.epic or contest) else None,
        routed_by=label.name if label else None,
    )


def _checks(task: Task, scope: Scope) -> tuple[Check, ...]:
    if task.epic is None and task.merges_in is None:
        return scope[s.CHECKS]
    commands = tuple(check for check in scope[s.CHECKS] if isinstance(check, Command))
    if task.epic is None:
        return commands
    return () if task.epic.map else scope[s.EPIC_CHECKS] or commands


def _session_for(task: Task, scope: Scope, route: Pair, now: datetime) -> str | None:
    if task.session is None:
        return None
    before = _route(task.attempts[task.session.attempt - 1].plan)
    warm = (now - task.session.used_at).total_seconds() < scope.harness(route.harness).warm_seconds
    asked_for = task.keep_session and before.harness == route.harness
    return task.session.id if asked_for or (warm and before == route) else None


def _route(plan: Plan) -> Pair:
    return Pair(plan.harness, plan.model)
