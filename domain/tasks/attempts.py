"""How an Attempt starts, and which step follows from each outcome."""

from domain.errors import HarmonicError
from domain.log import Event, Events
from domain.setup.scope import Installed
from domain.setup.settings import CHECKS, ISOLATION, MAX_ATTEMPTS, MODEL
from domain.setup.state import Setup
from domain.tasks import events as e
from domain.tasks.state import Candidate, Failure, Plan, State, Task
from domain.tasks.steps import Deliver, Order, Prepare, Step, Turn, Verify
from domain.text import counted, listing, one_line

MAX_FAULTS = 20
MAX_CONFLICT_TURNS = 2


def start(task: Task, setup: Setup, installed: Installed) -> Events:
    """Give a ready Task a slot: to go on with its open Attempt, or to begin the next."""
    if task.state is not State.READY:
        return []
    started = e.TaskStarted(task.runs + 1)
    if task.parked:
        return [started, *_order(task, task.parked)]
    scope = task.scope(setup)
    try:
        harness = scope.choose_harness(installed)
    except HarmonicError as problem:
        return [e.TaskEscalated(str(problem))]
    isolation = task.site.isolation if task.site else scope[ISOLATION]
    plan = Plan(harness, scope[MODEL], isolation, scope.base_branch, scope[CHECKS], scope[MAX_ATTEMPTS])
    number = len(task.attempts) + 1
    return [started, e.AttemptStarted(number, plan), e.StepOrdered(Order(task.orders + 1, number, Prepare()))]


def advance(task: Task, order: Order, outcome: Event) -> Events:
    """What follows from `outcome`, the last thing reported for `order`. `task` already reflects it."""
    attempt = task.attempt
    match order.step, outcome:
        case _, e.TaskEscalated():
            return []
        case _, e.AttemptFailed():
            return give_up_if_spent(task, outcome.failure, task.spent)
        case step, e.StepInterrupted() if attempt.faults <= MAX_FAULTS:
            return _order(task, step, repeated=True)
        case _, e.StepInterrupted():
            return [e.TaskEscalated(f"Interrupted {attempt.faults} times. The last time: {outcome.reason}")]
        case Prepare(), _:
            return _order(task, Turn("implement"))
        case _, e.ConflictsFound() if attempt.conflict_turns < MAX_CONFLICT_TURNS:
            return _order(task, Turn("resolve"))
        case _, e.ConflictsFound():
            return [e.TaskEscalated(f"The agent could not resolve the conflicts in {listing(outcome.paths)}.")]
        case _, e.CandidateTaken():
            return _judge(task, outcome.candidate)
        case Verify(index), e.CheckEnded(result=result) if result.passed:
            return _verify(task, index + 1)
        case _, e.CheckEnded(result=result):
            return fail(task, Failure(f"The check {result.name!r} {result.summary}.", result.output))
        case _, e.AttemptPassed():
            return [e.TaskDone() if attempt.plan.isolation == "direct" else e.MergeQueued()]
    raise ValueError(f"{outcome.topic()} cannot end the step {order.step}")


def fail(task: Task, failure: Failure) -> Events:
    return [e.AttemptFailed(failure), *give_up_if_spent(task, failure, task.spent + 1)]


def give_up_if_spent(task: Task, failure: Failure, spent: int) -> Events:
    if spent < task.attempt.plan.max_attempts:
        return []
    return [e.TaskEscalated(f"{counted(spent, 'Attempt')} failed. {failure.reason}")]


def _judge(task: Task, candidate: Candidate) -> Events:
    if candidate.uncommitted and not task.attempt.nudged:
        return _order(task, Turn("commit"))
    if not candidate.changed:
        words = one_line(task.attempt.last_words[-400:])
        return [e.TaskEscalated("The agent changed nothing." + (f" Its last words: {words}" if words else ""))]
    return _verify(task, 0)


def _verify(task: Task, index: int) -> Events:
    return _order(task, Verify(index) if index < len(task.attempt.plan.checks) else Deliver())


def _order(task: Task, step: Step, *, repeated: bool = False) -> Events:
    return [e.StepOrdered(Order(task.orders + 1, task.attempt.number, step, repeated))]


def still_true(facts: Events) -> Events:
    """Of a report for a step that was withdrawn, what happened to the repository is kept. The rest is stale."""
    return [fact for fact in facts if fact.topic().startswith("git.")]
