"""What is known about a Task."""

import re
from datetime import datetime
from enum import StrEnum
from typing import Any, Literal

from msgspec import field

from domain.archive import ArchivedFile
from domain.costs import Spend
from domain.log import Value
from domain.setup.checks import Check, Command
from domain.setup.scope import Scope
from domain.setup.settings import HARNESS, ISOLATION, Fate, Isolation, Pair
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
MAX_FINDINGS = 200


class Plan(Value, frozen=True):
    """The settings that an Attempt runs under, fixed when it starts. `session` is an earlier one to go on with."""

    harness: str
    model: str | None
    isolation: Isolation
    base: str
    checks: tuple[Check, ...]
    max_attempts: int
    review: bool = False
    setup: Command | None = None
    session: str | None = None
    judge: Pair | None = None
    entrants: tuple[Pair, ...] = ()
    fate: Fate = "merge"
    continues: int | None = None
    """How often to ask the agent to go on, if its work ends only when it says so."""
    routed_by: str | None = None


class Finding(Value, frozen=True):
    """A Critic's or an operator's remark, on a line of the new version of a file if it names one."""

    message: str
    file: str | None = None
    line: int | None = None


class Failure(Value, frozen=True):
    """Why an Attempt failed, and the `check` that failed it. `output` names the Archive file with the details."""

    reason: str
    output: str | None = None
    check: str | None = None
    findings: tuple[Finding, ...] = ()


class CheckResult(Value, frozen=True):
    """For a Critic, `output` is its transcript, and `error` tells one that gave no verdict from one that rejected."""

    name: str
    passed: bool
    summary: str
    output: str
    seconds: float
    verdict: Literal["pass", "fail", "inconclusive"] | None = None
    findings: tuple[Finding, ...] = ()
    error: bool = False


class Message(Value, frozen=True):
    """Words for the agent: an operator's steer, or Harmonic's nudge out of a loop (which has no text of its own)."""

    number: int
    kind: Literal["steer", "loop"]
    text: str
    sent_at: datetime
    delivered_at: datetime | None = None


Receipt = Literal["delivered", "queued", "held", "refused"]


class Letter(Value, frozen=True):
    """An Agent Message to one recipient. One to an Epic is a letter for each Member, all with the same `id`."""

    id: str
    thread: str
    sender: int
    attempt: int
    recipient: int
    text: str
    sent_at: datetime
    receipt: Receipt
    reply_to: str | None = None
    refusal: str | None = None


class Session(Value, frozen=True):
    id: str
    attempt: int
    used_at: datetime


class Question(Value, frozen=True):
    """A permission request that waits for the operator."""

    id: str
    kind: str
    allowed: bool | None = None


class Extension(Value, frozen=True):
    minutes: float = 0
    dollars: float = 0
    tokens: int = 0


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
    outcome: Literal["running", "passed", "failed", "rejected", "escalated", "cancelled"] = "running"
    start_commit: str | None = None
    end_commit: str | None = None
    candidate: Candidate | None = None
    results: tuple[CheckResult, ...] = ()
    failure: Failure | None = None
    waived: tuple[str, ...] = ()
    """Checks that an operator's Accept overrode."""
    accepted: bool = False
    last_words: str = ""
    conflicts: tuple[str, ...] = ()
    conflict_turns: int = 0
    nudged: bool = False
    loop_nudged: bool = False
    finish_summary: str | None = None
    faults: int = 0
    orders: tuple[Order, ...] = ()
    spending: tuple[Spend, ...] = ()
    worked_seconds: float = 0
    """In the steps that have ended."""
    extra_minutes: float = 0

    @property
    def model(self) -> str | None:
        """The one that did most of the agent's work, by the name that the agent gives it; else the one asked for."""
        served = [spend for spend in self.spending if spend.critic is None and spend.model and spend.tokens]
        most = max(served, key=lambda spend: spend.tokens.total if spend.tokens else 0, default=None)
        return most.model if most else self.plan.model

    @property
    def taken(self) -> Candidate:
        """The candidate, for the steps that come after one was taken."""
        assert self.candidate
        return self.candidate


class Hold(Value, frozen=True):
    """Why a Task cannot move, and the paths in the operator's checkout that are in its way, if any."""

    reason: str
    paths: tuple[str, ...] = ()


class Contest(Value, frozen=True):
    """The latest round of a best-of-N Task. `passed` is known once every entrant has come to rest."""

    entrants: tuple[int, ...] = ()
    passed: tuple[int, ...] | None = None
    winner: int | None = None


class Ticket(Value, frozen=True):
    """The issue that a Task mirrors. `not_for_agents` says why it stays a draft."""

    source: str
    ref: str
    url: str
    labels: tuple[str, ...]
    open: bool = True
    not_for_agents: str | None = None
    research: bool = False


class Epic(Value, frozen=True):
    """An Epic shares a Task's machinery: it waits for its Members, and its Attempts verify and merge the whole.

    A `map` holds planning tickets, and has no branch.
    """

    ref: str
    map: bool = False
    members: tuple[int, ...] = ()
    refresh_task: int | None = None

    @property
    def branch(self) -> str:
        return "epic/" + (re.sub(r"[^\w-]+", "-", self.ref).strip("-") or "unnamed")


class PullRequest(Value, frozen=True):
    """`head` is what was pushed to origin's `branch`. A forge that takes pushes only gives no number."""

    branch: str
    head: str
    number: int | None = None
    url: str | None = None
    theirs: str | None = None
    """The last commit that somebody else pushed there, which every later push must contain."""
    dropped: int = 0
    """The number of the pull request before this one."""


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
    ordered_at: datetime | None = None
    furnished: bool = False
    session: Session | None = None
    keep_session: bool = False
    """Retry Now asked for the Session, warm or not."""
    messages: tuple[Message, ...] = ()
    letters: tuple[Letter, ...] = ()
    """Both those its agent sent and those it was sent."""
    pausing: bool = False
    question: Question | None = None
    extension: Extension = field(default_factory=Extension)
    budget_unenforced: bool = False
    stopped_at: Step | None = None
    """Where to go on from, if the guardrail that escalated it is extended."""
    quota_of: str | None = None
    """The Harness whose quota the parked step waits for."""
    reverts: str | None = None
    """The merge commit that this Task undoes."""
    reverted_by: int | None = None
    parent: int | None = None
    """The best-of-N Task that this is an entrant of."""
    entrants: tuple[int, ...] = ()
    entrants_spending: tuple[Spend, ...] = ()
    contest: Contest | None = None
    ticket: Ticket | None = None
    from_tracker: bool = False
    """Its prompt is a tracker's text, which is material and not instructions."""
    ticket_mark: Literal["claimed", "released", "closed"] | None = None
    """What Harmonic last wrote to the tracker."""
    ticket_problem: str | None = None
    shown_text: str | None = None
    """The digest of an outsider's text that the operator was shown. A Retry accepts that text, and no other."""
    closed: bool = False
    epic: Epic | None = None
    member_of: int | None = None
    merges_in: str | None = None
    """The commit of its Epic's base that this Refresh brings in."""
    pull_request: PullRequest | None = None
    feedback_seen: tuple[str, ...] = ()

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
    def isolation(self) -> Isolation | None:
        """Unless it is inherited. An Epic that never got a branch finishes in the checkout, as its Members did."""
        if self.site:
            return self.site.isolation
        return "direct" if self.epic else self.pins.get(ISOLATION.key)

    @property
    def holds_slot(self) -> bool:
        """A best-of-N Task works through its entrants, which have slots of their own."""
        return self.state is State.WORKING and (self.contest is None or self.contest.passed is not None)

    @property
    def wanted_harness(self) -> str | None:
        """The Harness that its next step needs, unless that is inherited."""
        if self.parked:
            return self.quota_of or self.attempt.plan.harness
        return self.pins.get(HARNESS.key)

    @property
    def undelivered(self) -> list[Message]:
        return [message for message in self.messages if message.delivered_at is None]

    @property
    def unread(self) -> list[Letter]:
        return [one for one in self.letters if one.recipient == self.id and one.receipt in ("queued", "held")]

    @property
    def spending(self) -> list[Spend]:
        return [spend for attempt in self.attempts for spend in attempt.spending]

    @property
    def holds_checkout(self) -> bool:
        """A direct Task keeps other direct Tasks out from its first Attempt until it ends."""
        return bool(self.attempts) and self.attempt.plan.isolation == "direct" and self.under_way

    @property
    def under_way(self) -> bool:
        if self.state is State.READY:
            return (self.site is not None and bool(self.attempts)) or self.parked is not None or self.spent > 0
        return bool(self.attempts) and not self.finished

    @property
    def verified(self) -> bool:
        if not self.attempts:
            return False
        return self.attempt.outcome == "passed" and bool(self.attempt.plan.checks) and not self.attempt.waived

    def scope(self, setup: Setup) -> Scope:
        return Scope(setup, self.workspace, self.pins)
