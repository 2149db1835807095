"""Which Tasks start next, and what the others are waiting for."""

from collections import Counter
from collections.abc import Iterable, Mapping

from domain.log import Value
from domain.setup.scope import Scope
from domain.setup.settings import (
    AUTO_RUNNER,
    HARNESS,
    ISOLATION,
    MACHINE_LIMIT,
    MASTER_SWITCH,
    PRIORITY,
    WORKSPACE_CAP,
    Isolation,
    Priority,
)
from domain.setup.state import Setup
from domain.tasks.state import State, Task
from domain.text import listing

_RANKS = {"high": 0, "normal": 1, "low": 2}


class Load(Value, frozen=True):
    """By Workspace: how many Tasks work, and which direct Task holds the checkout."""

    working: Mapping[str, int]
    holders: Mapping[str, int]


class Contender(Value, frozen=True):
    """A ready Task with no open blocker. A priority or isolation of None is inherited."""

    id: int
    workspace: str
    by_hand: bool
    under_way: bool
    priority: Priority | None
    isolation: Isolation | None
    unblocks: int


def free_slots(setup: Setup, load: Load) -> int:
    return Scope(setup)[MACHINE_LIMIT] - sum(load.working.values())


def runs_unasked(scope: Scope) -> bool:
    in_budget = scope.workspace.name not in scope.setup.suspended("workspace")
    return scope[MASTER_SWITCH] and scope[AUTO_RUNNER] and in_budget


def pick(setup: Setup, load: Load, contenders: Iterable[Contender]) -> list[int]:
    """Tasks started by hand or already under way go first; then priority, Tasks unblocked, and age."""

    def place(contender: Contender) -> tuple[int, ...]:
        priority = contender.priority or Scope(setup, contender.workspace)[PRIORITY]
        return (not contender.by_hand, not contender.under_way, _RANKS[priority], -contender.unblocks, contender.id)

    working, holders = Counter(load.working), dict(load.holders)
    picked = []
    for contender in sorted(contenders, key=place):
        scope = Scope(setup, contender.workspace)
        direct = (contender.isolation or scope[ISOLATION]) == "direct"
        if _kept_waiting(scope, Load(working, holders), contender.id, contender.by_hand, direct):
            continue
        picked.append(contender.id)
        working[contender.workspace] += 1
        if direct:
            holders[contender.workspace] = contender.id
    return picked


def waiting_on(task: Task, setup: Setup, load: Load, open_blockers: Mapping[int, State]) -> str | None:
    """What a Task that is not moving waits for, and what would move it."""
    match task.state:
        case State.DRAFT if task.epic and task.epic.members:
            return "None of its Members is for an agent yet. Queue one, or label its issue."
        case State.DRAFT if task.epic:
            return f"It has no Members to wait for. Add one with `harmonic epic join {task.id} TASK`."
        case State.DRAFT if task.ticket and task.ticket.not_for_agents:
            return task.ticket.not_for_agents
        case State.PROPOSED:
            where = task.pull_request and task.pull_request.url
            return task.hold.reason if task.hold else f"It waits for {where or 'its pull request'} to be merged."
        case State.DONE | State.CANCELLED if task.ticket_problem:
            return f"Its issue is not updated yet, and that is tried again by itself: {task.ticket_problem}"
        case State.DRAFT:
            return f"It is a draft. Queue it with `harmonic task queue {task.id}`."
        case State.ESCALATED if task.hold and task.stopped_at:
            return f"{task.hold.reason} Go on with `harmonic task extend {task.id}`, or retry it."
        case State.PAUSED:
            return f"It is paused. Go on with `harmonic task resume {task.id}`."
        case State.REVIEW if task.contest and task.site is None:
            entrants = listing([f"#{entrant}" for entrant in task.contest.passed or ()], 8)
            return f"The entrants {entrants} passed. Choose one with `harmonic task pick {task.id} ENTRANT`."
        case State.REVIEW:
            return f"It needs your review: `harmonic task diff {task.id}`, then accept or reject it."
        case State.WORKING if task.question and task.question.allowed is None:
            fix = f"Answer with `harmonic task allow {task.id}`, or deny."
            return f"The agent asks to use a tool ({task.question.kind}). {fix}"
        case State.WORKING if task.pausing:
            return "It pauses when its present step ends."
        case State.WORKING if task.contest and not task.holds_slot:
            return f"It waits for its entrants: {listing([f'#{entrant}' for entrant in task.contest.entrants], 8)}."
        case State.ESCALATED if task.hold:
            return f"{task.hold.reason.rstrip('.')}. When you are ready: `harmonic task retry {task.id}`."
        case State.MERGING:
            return task.hold.reason if task.hold else "It is in the merge queue."
        case State.READY if open_blockers:
            names = [f"#{id_} ({state})" for id_, state in sorted(open_blockers.items())]
            stuck = State.CANCELLED in open_blockers.values()
            fix = "Retry what was cancelled, or edit the blockers." if stuck else "It starts once that is done."
            return (
                f"It waits for its Members: {listing(names)}." if task.epic else f"Blocked by {listing(names)}. {fix}"
            )
        case State.READY:
            scope = task.scope(setup)
            direct = (task.isolation or scope[ISOLATION]) == "direct"
            waits = _out_of_quota(task, scope) or _kept_waiting(scope, load, task.id, task.by_hand, direct)
            return waits or "It is about to start."
    return None


def _out_of_quota(task: Task, scope: Scope) -> str | None:
    if not (paused := scope.setup.suspended("harness")):
        return None
    harness = task.wanted_harness or scope[HARNESS] or next(iter(paused))
    if harness not in paused:
        return None
    return f"Harness {harness!r} is out of quota. It goes on at {paused[harness]:%Y-%m-%d %H:%M} UTC."


def _kept_waiting(scope: Scope, load: Load, task_id: int, by_hand: bool, direct: bool) -> str | None:
    workspace = scope.workspace.name
    by_name = f"or start it with `harmonic task run {task_id}`"
    if not by_hand and not scope[MASTER_SWITCH]:
        return f"The master switch is off. Turn it on with `harmonic resume`, {by_name}."
    if not by_hand and not scope[AUTO_RUNNER]:
        return f"The Auto-Runner is off. Turn {AUTO_RUNNER.key} on, {by_name}."
    if not by_hand and workspace in scope.setup.suspended("workspace"):
        return "The Workspace's budget for today is spent. It starts at midnight UTC, or once you raise the budget."
    if direct and (holder := load.holders.get(workspace, task_id)) != task_id:
        return f"Direct Task #{holder} holds the checkout until it is done or cancelled."
    if load.working.get(workspace, 0) >= scope[WORKSPACE_CAP]:
        return f"It needs a slot: the Workspace is at its cap of {scope[WORKSPACE_CAP]} ({WORKSPACE_CAP.key})."
    if free_slots(scope.setup, load) <= 0:
        return f"It needs a slot: the machine is at its limit of {scope[MACHINE_LIMIT]} ({MACHINE_LIMIT.key})."
    return None
