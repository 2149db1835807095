"""Events: attempts and their steps."""

from datetime import datetime
from typing import Literal

from domain.costs import Spend
from domain.setup.settings import Pair
from domain.tasks.events.base import TaskEvent
from domain.tasks.state import (
    Candidate,
    CheckResult,
    Failure,
    Plan,
)
from domain.tasks.steps import Order, Step


class AttemptStarted(TaskEvent, frozen=True, tag="attempt.started"):
    """An Attempt began, under these settings."""

    number: int
    plan: Plan


class StepOrdered(TaskEvent, frozen=True, tag="attempt.step_ordered"):
    """A step is due."""

    order: Order


class StepInterrupted(TaskEvent, frozen=True, tag="attempt.step_interrupted"):
    """A fault that is not the agent's cut a step short."""

    reason: str


class SessionOpened(TaskEvent, frozen=True, tag="attempt.session_opened"):
    """The agent is running, in a new Session or one that was `restored`."""

    id: str
    restored: bool = False


class RouteChanged(TaskEvent, frozen=True, tag="attempt.route_changed"):
    """This Attempt runs on another Harness or Model than the one before."""

    before: Pair
    after: Pair


class MessageDelivered(TaskEvent, frozen=True, tag="attempt.message_delivered"):
    """The agent was given a message, during its turn or with its next prompt."""

    number: int
    mid_turn: bool


class LoopNoticed(TaskEvent, frozen=True, tag="attempt.loop_noticed"):
    """The agent keeps doing the same thing, and gets one nudge as the message `number`."""

    number: int


class GuardrailTripped(TaskEvent, frozen=True, tag="attempt.guardrail_tripped"):
    """The agent was stopped."""

    guardrail: Literal["time", "silence", "loop"]
    reason: str
    resume_with: Step


class QuotaMet(TaskEvent, frozen=True, tag="attempt.quota_met"):
    """A Harness has no quota left until `until`."""

    harness: str
    until: datetime


class TokensUsed(TaskEvent, frozen=True, tag="attempt.tokens_used"):
    """The agent or a Critic of Attempt `attempt` used tokens."""

    attempt: int
    spend: Spend


class FinishDeclared(TaskEvent, frozen=True, tag="attempt.finish_declared"):
    """The agent says that it is finished."""

    summary: str


class PermissionAsked(TaskEvent, frozen=True, tag="attempt.permission_asked"):
    """The agent waits for the operator's permission to use a tool."""

    id: str
    kind: str


class PermissionAnswered(TaskEvent, frozen=True, tag="attempt.permission_answered"):
    """The agent asked before it used a tool."""

    kind: str
    allowed: bool


class TurnEnded(TaskEvent, frozen=True, tag="attempt.turn_ended"):
    """The agent stopped."""

    stop_reason: str
    last_words: str


class CandidateTaken(TaskEvent, frozen=True, tag="attempt.candidate_taken"):
    """The agent's work was noted as it stands."""

    candidate: Candidate


class CheckEnded(TaskEvent, frozen=True, tag="attempt.check_ended"):
    """A check ran on the candidate."""

    result: CheckResult


class AttemptPassed(TaskEvent, frozen=True, tag="attempt.passed"):
    """Every check passed, and the work is committed as `head`."""

    head: str


class AttemptFailed(TaskEvent, frozen=True, tag="attempt.failed"):
    """The Attempt is spent."""

    failure: Failure
