"""Giving a Task a slot, and the plan that its next Attempt runs under."""

from datetime import datetime

from domain.errors import HarmonicError
from domain.log import Events
from domain.setup import settings as s
from domain.setup.checks import Command
from domain.setup.scope import Installed, Scope
from domain.setup.settings import Pair
from domain.setup.state import Setup
from domain.tasks import events as e
from domain.tasks.attempts import order
from domain.tasks.state import Plan, State, Task
from domain.tasks.steps import Order, Prepare


def start(task: Task, setup: Setup, installed: Installed, now: datetime) -> Events:
    """Go on with the open Attempt, or begin the next."""
    if task.state is not State.READY:
        return []
    started = e.TaskStarted(task.runs + 1)
    if task.parked:
        return [started, *order(task, task.parked)]
    scope, number = task.scope(setup), len(task.attempts) + 1
    pairs = () if task.site or task.parent or task.reverts else scope[s.BEST_OF]
    if len(pairs) > 1:
        plan = _plan(task, scope, pairs[0], "worktree", None)
        return [started, e.AttemptStarted(number, plan), e.ContestOpened(pairs)]
    try:
        harness = scope.choose_harness(installed)
    except HarmonicError as problem:
        return [e.TaskEscalated(str(problem))]
    route = Pair(harness, scope[s.MODEL] or scope.harness(harness).default_model)
    isolation = task.site.isolation if task.site else scope[s.ISOLATION]
    plan = _plan(task, scope, route, isolation, _session_for(task, scope, route, now))
    before = _route(task.attempt.plan) if task.attempts else route
    return [
        started,
        e.AttemptStarted(number, plan),
        *([e.RouteChanged(before, route)] if before != route else []),
        e.StepOrdered(Order(task.orders + 1, number, Prepare())),
    ]


def session_to_restore(task: Task) -> str | None:
    """An Attempt keeps its Session across pauses and restarts."""
    own = task.session and task.session.attempt == task.attempt.number
    return task.session.id if task.session and own else task.attempt.plan.session


def _plan(task: Task, scope: Scope, route: Pair, isolation: s.Isolation, session: str | None) -> Plan:
    line = scope[s.SETUP_COMMAND] if isolation == "worktree" else None
    return Plan(
        route.harness,
        route.model,
        isolation,
        scope.base_branch,
        scope[s.CHECKS],
        scope[s.MAX_ATTEMPTS],
        review=scope[s.REVIEW],
        setup=Command("setup", ("sh", "-c", line), timeout_seconds=scope[s.SETUP_TIMEOUT]) if line else None,
        session=session,
        judge=scope[s.JUDGE],
    )


def _session_for(task: Task, scope: Scope, route: Pair, now: datetime) -> str | None:
    if task.session is None:
        return None
    before = _route(task.attempts[task.session.attempt - 1].plan)
    warm = (now - task.session.used_at).total_seconds() < scope.harness(route.harness).warm_seconds
    asked_for = task.keep_session and before.harness == route.harness
    return task.session.id if asked_for or (warm and before == route) else None


def _route(plan: Plan) -> Pair:
    return Pair(plan.harness, plan.model)
