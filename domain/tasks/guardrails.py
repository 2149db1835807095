"""When an agent must be stopped: for time, silence, going in circles, or money."""

from collections.abc import Sequence
from datetime import UTC, datetime, time, timedelta

from domain.costs import Cost, Spend, cost_of
from domain.log import Event, Events, Value
from domain.setup import settings as s
from domain.setup.scope import Scope
from domain.setup.state import Suspension
from domain.tasks import events as e
from domain.tasks.state import Task
from domain.tasks.steps import Order, Step, Turn, Verify
from domain.text import listing

QUOTA_PAUSE = timedelta(minutes=15)
"""For a Harness that does not say when its quota resets."""


class Budget(Value, frozen=True):
    """What a Task may spend, with what was added by Extend."""

    dollars: float | None
    tokens: int | None

    @classmethod
    def of(cls, task: Task, dollars: float | None, tokens: int | None) -> "Budget":
        more = task.extension
        return cls(
            None if dollars is None else dollars + more.dollars, None if tokens is None else tokens + more.tokens
        )

    def spent(self, cost: Cost) -> str | None:
        if self.dollars is not None and cost.dollars >= self.dollars:
            return f"${cost.dollars:,.2f} of ${self.dollars:,.2f}"
        if self.tokens is not None and cost.tokens.total >= self.tokens:
            return f"{cost.tokens.total:,} of {self.tokens:,} tokens"
        return None

    def blind_spot(self, cost: Cost) -> str | None:
        gaps = [gap for gap in cost.gaps if self.dollars is not None or (self.tokens is not None and "usage" in gap)]
        return f"The budget cannot be enforced: {listing(gaps)}." if gaps else None


def task_budget(task: Task, scope: Scope) -> Budget:
    return Budget.of(task, scope[s.TASK_DOLLARS], scope[s.TASK_TOKENS])


def day_budget(task: Task, scope: Scope) -> Budget:
    return Budget.of(task, scope[s.DAY_DOLLARS], scope[s.DAY_TOKENS])


def over_budget(task: Task, scope: Scope, today: Sequence[Spend], resume_with: Step) -> Event | None:
    """`today` is the whole Workspace's spending."""
    if spent := task_budget(task, scope).spent(cost_of(task.spending, scope[s.PRICES])):
        return e.BudgetReached(f"Its budget is spent ({spent}).", False, resume_with)
    if spent := day_budget(task, scope).spent(cost_of(today, scope[s.PRICES])):
        return e.BudgetReached(f"The Workspace's budget for today is spent ({spent}).", True, resume_with)
    return None


def note_blind_spot(task: Task, scope: Scope) -> Events:
    cost = cost_of(task.spending, scope[s.PRICES])
    reason = task_budget(task, scope).blind_spot(cost) or day_budget(task, scope).blind_spot(cost)
    return [e.BudgetUnenforceable(reason)] if reason and not task.budget_unenforced else []


def watch(task: Task, scope: Scope, now: datetime, silent_seconds: float, repeats: int) -> Event | None:
    """What is due in the middle of a turn: a nudge out of a loop, or a stop."""
    attempt, again = task.attempt, Turn("resume")
    allowed = scope[s.WORK_MINUTES] + attempt.extra_minutes
    if attempt.worked_seconds + (now - (task.ordered_at or now)).total_seconds() > 60 * allowed:
        return e.GuardrailTripped("time", f"The Attempt has worked for its {allowed:g} minutes.", again)
    asking = task.question is not None and task.question.allowed is None
    if silent_seconds > 60 * scope[s.SILENCE_MINUTES] and not asking:
        return e.GuardrailTripped("silence", f"The agent was silent for {scope[s.SILENCE_MINUTES]:g} minutes.", again)
    if repeats < scope[s.LOOP_REPEATS]:
        return None
    if attempt.loop_nudged:
        return e.GuardrailTripped("loop", "The agent kept doing the same thing, even after a nudge.", again)
    return e.LoopNoticed(len(task.messages) + 1)


def nudge(task: Task) -> Events:
    return [] if task.attempt.loop_nudged else [e.LoopNoticed(len(task.messages) + 1)]


def quota_met(task: Task, order: Order, reset_at: datetime | None, now: datetime) -> Event:
    plan = task.attempt.plan
    reviewer = plan.checks[order.step.index] if isinstance(order.step, Verify) else plan.judge
    harness = plan.harness if isinstance(order.step, Turn) else getattr(reviewer, "harness", plan.harness)
    return e.QuotaMet(harness, max(reset_at or now + QUOTA_PAUSE, now + timedelta(seconds=1)).astimezone(UTC))


def suspension_for(task: Task, fact: Event, now: datetime) -> Suspension | None:
    """What one Task ran into, the others need not."""
    match fact:
        case e.QuotaMet():
            return Suspension("harness", fact.harness, fact.until)
        case e.BudgetReached(workspace_day=True):
            return Suspension("workspace", task.workspace, datetime.combine(now.date() + timedelta(1), time(), UTC))
    return None
