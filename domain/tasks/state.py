"""What is known about a Task."""

from datetime import datetime
from enum import StrEnum
from typing import Any, Literal

from domain.archive import ArchivedFile
from domain.log import Value
from domain.setup.checks import Check
from domain.setup.scope import Scope
from domain.setup.settings import Isolation
from domain.setup.state import Setup
from domain.tasks.steps import Order, Step


class State(StrEnum):
    DRAFT = "draft"
    READY = "ready"
    WORKING = "working"
    PAUSED = "paused"
    REVIEW = "review"
    MERGING = "merging"
    PROPOSED = "proposed"
    ESCALATED = "escalated"
    DONE = "done"
    CANCELLED = "cancelled"


FINISHED = frozenset({State.DONE, State.CANCELLED})
NAMED_PATHS = 200
"""How many uncommitted paths an event names."""


class Plan(Value, frozen=True):
    """The settings that an Attempt runs under. They are fixed when it starts."""

    harness: str
    model: str | None
    isolation: Isolation
    base: str
    checks: tuple[Check, ...]
    max_attempts: int


class Failure(Value, frozen=True):
    """Why an Attempt failed. `output` names the Archive file with the details."""

    reason: str
    output: str | None = None


class CheckResult(Value, frozen=True):
    name: str
    passed: bool
    summary: str
    output: str
    seconds: float


class Candidate(Value, frozen=True):
    """The agent's work as it stood when a turn ended. `tree` includes what is not committed."""

    based_on: str
    head: str
    tree: str
    changed: bool
    uncommitted: tuple[str, ...] = ()


class Site(Value, frozen=True):
    """Where the work is. `based_on` is the commit of the base that it last caught up with."""

    isolation: Isolation
    branch: str
    start_commit: str
    based_on: str
    dirty_before: tuple[str, ...] = ()


class Attempt(Value, frozen=True):
    number: int
    plan: Plan
    started_at: datetime
    ended_at: datetime | None = None
    outcome: Literal["running", "passed", "failed", "escalated", "cancelled"] = "running"
    start_commit: str | None = None
    end_commit: str | None = None
    candidate: Candidate | None = None
    results: tuple[CheckResult, ...] = ()
    failure: Failure | None = None
    last_words: str = ""
    conflicts: tuple[str, ...] = ()
    conflict_turns: int = 0
    nudged: bool = False
    faults: int = 0
    orders: tuple[Order, ...] = ()

    @property
    def taken(self) -> Candidate:
        """The candidate, for the steps that come after one was taken."""
        assert self.candidate
        return self.candidate


class Hold(Value, frozen=True):
    """Why a Task cannot move, and the paths in the operator's checkout that are in its way, if any."""

    reason: str
    paths: tuple[str, ...] = ()


class Task(Value, frozen=True):
    id: int
    workspace: str
    title: str
    prompt: str
    state: State
    pins: dict[str, Any]
    blockers: tuple[int, ...]
    created_at: datetime
    updated_at: datetime
    deleted: bool = False
    by_hand: bool = False
    """An operator started it, so it goes on whether or not the Auto-Runner is on."""
    guidance: str | None = None
    attempts: tuple[Attempt, ...] = ()
    spent: int = 0
    """Failed Attempts since the last Retry."""
    runs: int = 0
    """How often it was given a slot. Each time has a job of its own."""
    order: Order | None = None
    orders: int = 0
    parked: Step | None = None
    """Where the open Attempt goes on once it has a slot."""
    hold: Hold | None = None
    site: Site | None = None
    worktree: str | None = None
    kept_refs: tuple[str, ...] = ()
    publishing: str | None = None
    """The merge commit that is being put on the base. Until that is settled, the Task cannot be stopped."""
    merge_commit: str | None = None
    files: tuple[ArchivedFile, ...] = ()

    @property
    def attempt(self) -> Attempt:
        return self.attempts[-1]

    @property
    def begun(self) -> Site:
        """The site, for the steps that come after it was prepared."""
        assert self.site
        return self.site

    @property
    def finished(self) -> bool:
        return self.state in FINISHED

    @property
    def holds_checkout(self) -> bool:
        """A direct Task keeps other direct Tasks out from its first Attempt until it ends."""
        return bool(self.attempts) and self.attempt.plan.isolation == "direct" and self.under_way

    @property
    def under_way(self) -> bool:
        if self.state is State.READY:
            return self.site is not None or self.parked is not None or self.spent > 0
        return bool(self.attempts) and not self.finished

    @property
    def verified(self) -> bool:
        return bool(self.attempts) and self.attempt.outcome == "passed" and bool(self.attempt.plan.checks)

    def scope(self, setup: Setup) -> Scope:
        return Scope(setup, self.workspace, self.pins)
