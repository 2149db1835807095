"""Best of N. Each Harness and Model pair runs as a Task of its own, an entrant, and the parent merges the winner."""

from collections.abc import Sequence

from msgspec.structs import replace

from domain.errors import RefusedError
from domain.log import Events
from domain.setup import settings as s
from domain.setup.settings import Pair
from domain.tasks import events as e
from domain.tasks.attempts import head_of
from domain.tasks.commands import require
from domain.tasks.state import State, Task
from domain.tasks.steps import Entrant, Judge
from domain.text import listing


def entrant(parent: Task, entrant_id: int, pair: Pair) -> Events:
    pins = parent.pins | {
        s.HARNESS.key: pair.harness,
        s.MODEL.key: pair.model,
        s.ISOLATION.key: "worktree",
        s.REVIEW.key: False,
        s.BASE_BRANCH.key: parent.attempt.plan.base,
    }
    title = f"{parent.title} ({', '.join(filter(None, (pair.harness, pair.model)))})"
    return [
        e.TaskCreated(entrant_id, parent.workspace, title, parent.prompt, False, pins, ()),
        e.Entered(parent.id, parent.from_tracker),
        *([e.TaskRetried(parent.guidance)] if parent.guidance else []),
        *(e.TaskSteered(message.number, message.text) for message in parent.messages),
        *([e.RunRequested()] if parent.by_hand else []),
    ]


def is_open(parent: Task) -> bool:
    return parent.state is State.WORKING and not parent.holds_slot


def close_if_settled(parent: Task, entrants: Sequence[Task]) -> Events:
    settled = all(task.finished or task.state is State.ESCALATED for task in entrants)
    if not (is_open(parent) and entrants and settled):
        return []
    passed = [task for task in entrants if task.state is State.DONE and task.site and not task.deleted]
    closed = e.ContestClosed(tuple(task.id for task in passed))
    if not passed:
        return [closed, e.TaskEscalated(f"No entrant passed: see {listing([f'#{t.id}' for t in entrants], 8)}.")]
    if len(passed) == 1:
        return [closed, e.WinnerChosen(passed[0].id, "It is the only one that passed.")]
    if parent.attempt.plan.judge:
        return [closed, e.TaskParked(Judge(tuple(Entrant(t.id, t.begun.based_on, head_of(t)) for t in passed)))]
    return [closed, e.ReviewRequested()]


def pick(parent: Task, chosen: Task) -> Events:
    """The operator need not wait for the other entrants."""
    require(parent, "decided", State.REVIEW, State.WORKING, State.ESCALATED, State.READY)
    if parent.contest is None or parent.contest.winner or chosen.id not in parent.contest.entrants:
        raise RefusedError(f"Task {parent.id} is not choosing between entrants that include Task {chosen.id}.")
    if chosen.state is not State.DONE or chosen.site is None:
        raise RefusedError(f"Task {chosen.id} is {chosen.state}. Only an entrant whose work passed can be picked.")
    closed = [e.ContestClosed((chosen.id,))] if parent.contest.passed is None else []
    return [*closed, e.TaskAccepted(), e.WinnerChosen(chosen.id, "The operator picked it.")]


def adopt(parent: Task, winner: Task) -> Events:
    if parent.finished or parent.site or winner.site is None:
        return []
    attempt, head = winner.attempt, head_of(winner)
    ours = parent.attempt.plan
    plan = replace(attempt.plan, review=ours.review, fate=ours.fate, continues=ours.continues)
    return [e.WorkAdopted(plan, winner.site, attempt.taken, head, attempt.waived), e.AttemptPassed(head)]


def withdraw(entrant: Task) -> Events:
    return [] if entrant.finished else [e.TaskCancelled()]
