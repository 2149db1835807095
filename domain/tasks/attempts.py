"""Which step follows from each outcome."""

from domain.log import Event, Events
from domain.setup.checks import Critic
from domain.tasks import events as e
from domain.tasks.state import Candidate, CheckResult, Failure, Task
from domain.tasks.steps import Deliver, Furnish, Inspect, MergeIn, Order, Prepare, Reconcile, Step, Turn, Undo, Verify
from domain.text import counted, listing, one_line

MAX_FAULTS = 20
MAX_CONFLICT_TURNS = 2


def advance(task: Task, done: Order, outcome: Event) -> Events:
    """What follows from `outcome`, the last thing reported for the order `done`. `task` already reflects it."""
    attempt = task.attempt
    match done.step, outcome:
        case _, e.TaskEscalated() | e.WinnerChosen() | e.TaskDone() | e.TaskCancelled():
            return []
        case _, e.TicketVouched():
            return [e.ContestOpened(attempt.plan.entrants)] if attempt.plan.entrants else order(task, Prepare())
        case _, e.AttemptFailed():
            return _after_failure(task, outcome.failure, task.spent)
        case _, e.GuardrailTripped() | e.BudgetReached():
            return [e.TaskEscalated(outcome.reason)]
        case _, e.StepInterrupted() | e.QuotaMet() if attempt.faults > MAX_FAULTS:
            last = getattr(outcome, "reason", "The Harness had no quota left.")
            return [e.TaskEscalated(f"Interrupted {attempt.faults} times. The last time: {last}")]
        case step, e.StepInterrupted():
            return order(task, step, repeated=True)
        case step, e.QuotaMet():
            return [
                e.TaskPaused(after_a_break(task, step)) if task.pausing else e.TaskParked(after_a_break(task, step))
            ]
        case _, e.JudgeUndecided():
            return [e.ReviewRequested()]
        case Prepare(), e.BranchCreated() if task.reverts:
            return order(task, Undo(task.reverts))
        case Prepare(), e.BranchCreated() if task.merges_in:
            return order(task, MergeIn(task.merges_in))
        case Prepare(), _ if (task.merges_in or task.epic) and not _needs_fixing(task):
            return order(task, Turn("resolve") if attempt.conflicts else Inspect())
        case (Prepare(), _) | (Undo(), e.RevertConflicted()):
            return order(task, Turn("implement"))
        case Furnish(then), e.Furnished(result=result):
            stuck = f"The setup command {result.summary}. Its output is in {result.output}."
            return order(task, then) if result.passed else [e.TaskEscalated(stuck)]
        case Turn(), _ if task.pausing:
            return [e.TaskPaused(Turn("resume"))]
        case _, e.ConflictsFound() if attempt.conflict_turns < MAX_CONFLICT_TURNS:
            return order(task, Turn("resolve"))
        case _, e.ConflictsFound():
            return [e.TaskEscalated(f"The agent could not resolve the conflicts in {listing(outcome.paths)}.")]
        case Inspect(index, tree), e.CandidateTaken(candidate=candidate) if index and candidate.tree == tree:
            return _verify(task, index)
        case Turn(), e.CandidateTaken() if task.unread:  # A peer's words never undo checks that have begun.
            return order(task, Turn("message"))
        case _, e.CandidateTaken():
            return _weigh(task, outcome.candidate)
        case Verify(index), e.CheckEnded(result=result):
            return _verify(task, index + 1) if result.passed else _not_passed(task, result)
        case _, e.AttemptPassed():
            return _passed(task)
    raise ValueError(f"{outcome.topic()} cannot end the step {done.step}")


def still_true(facts: Events) -> Events:
    """Of a report for a step that was withdrawn, what happened to the repository is kept. The rest is stale."""
    return [fact for fact in facts if fact.topic().startswith("git.")]


def fail(task: Task, failure: Failure) -> Events:
    return [e.AttemptFailed(failure), *_after_failure(task, failure, task.spent + 1)]


def conclude(task: Task, *, reviewed: bool) -> Events:
    """Where work that has passed goes."""
    plan = task.attempt.plan
    if task.parent and task.site:
        return [e.EntryFinished()]
    if plan.review and not reviewed:
        return [e.ReviewRequested()]
    return send_off(task) if plan.isolation == "worktree" and task.attempt.taken.changed else [e.TaskDone()]


def send_off(task: Task) -> Events:
    """The fate of a branch that is ready."""
    match task.attempt.plan.fate:
        case "pull-request":
            return [e.ProposalOrdered()]
        case "leave-branch":
            return [e.WorkKept(f"refs/heads/{task.begun.branch}"), e.TaskDone()]
    return [e.MergeQueued()]


def head_of(task: Task) -> str:
    return task.attempt.end_commit or task.attempt.taken.head


def order(task: Task, step: Step, *, repeated: bool = False) -> Events:
    if task.pausing:  # What the checks so far built is gone by then, so they start over.
        return [e.TaskPaused(after_a_break(task, Verify(0) if isinstance(step, Verify) else step))]
    unready = task.attempt.plan.setup and not task.furnished and not task.attempt.conflicts
    if unready and isinstance(step, Turn | Verify):
        step = Furnish(step)
    return [e.StepOrdered(Order(task.orders + 1, task.attempt.number, step, repeated))]


def after_a_break(task: Task, step: Step) -> Step:
    """While a Task rests a person may edit its work, and a step that goes back to the candidate would undo that."""
    match step:
        case Furnish(then):
            return after_a_break(task, then)
        case Verify(index):
            return Inspect(index, task.attempt.taken.tree)
        case Deliver():
            return Inspect(len(task.attempt.plan.checks), task.attempt.taken.tree)
    return step


def _after_failure(task: Task, failure: Failure, spent: int) -> Events:
    if spent >= task.attempt.plan.max_attempts:
        return [e.TaskEscalated(f"{counted(spent, 'Attempt')} failed. {failure.reason}")]
    return [e.TaskPaused(None)] if task.pausing else []


def _needs_fixing(task: Task) -> bool:
    """An Epic or a Refresh needs no agent until something has failed."""
    return len(task.attempts) > 1 and task.attempts[-2].failure is not None


def _weigh(task: Task, candidate: Candidate) -> Events:
    attempt = task.attempt
    if task.undelivered:
        return order(task, Turn("message"))
    if attempt.plan.continues is not None and attempt.finish_summary is None and not attempt.accepted:
        if sum(one.step == Turn("continue") and not one.repeated for one in attempt.orders) < attempt.plan.continues:
            return order(task, Turn("continue"))
        return fail(task, Failure("The agent never said that it was finished."))
    if candidate.uncommitted and not attempt.nudged:
        return order(task, Turn("commit"))
    judged = attempt.accepted or task.epic or any(isinstance(check, Critic) for check in attempt.plan.checks)
    if not (candidate.changed or judged):
        words = one_line(attempt.last_words)
        return [e.TaskEscalated("The agent changed nothing." + (f" Its last words: {words}" if words else ""))]
    return _verify(task, 0)


def _verify(task: Task, start: int) -> Events:
    if task.undelivered:
        return order(task, Turn("message"))
    checks = task.attempt.plan.checks
    due = (Verify(index) for index in range(start, len(checks)) if checks[index].name not in task.attempt.waived)
    return order(task, next(due, Deliver()))


def _not_passed(task: Task, result: CheckResult) -> Events:
    if result.verdict == "inconclusive":  # The agent can do nothing about that, so it spends no Attempt.
        what = "gave no verdict" if result.error else "could not decide"
        return [e.TaskEscalated(f"The Critic {result.name!r} {what}: {result.summary.rstrip('.')}.")]
    if result.verdict == "fail":
        reason = f"The Critic {result.name!r} rejected the work: {result.summary}"
        return fail(task, Failure(reason, check=result.name, findings=result.findings))
    return fail(task, Failure(f"The check {result.name!r} {result.summary}.", result.output, result.name))


def _passed(task: Task) -> Events:
    again = Reconcile() if task.site else Prepare()
    if task.undelivered or task.pausing:  # It came in the last moment.
        return order(task, again)
    return conclude(
        task, reviewed=task.attempt.accepted and bool(task.attempt.waived or not task.attempt.taken.changed)
    )
