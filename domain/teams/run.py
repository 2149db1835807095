"""One run of a team: its events, and its state."""

from datetime import datetime
from typing import Any, Literal

from msgspec.structs import replace

from domain.costs import Spend
from domain.log import Aggregate, Event, Value
from domain.teams.definition import Definition, Grants

Status = Literal["running", "waiting", "completed", "failed", "rejected", "cancelled"]
RUN_SEAL = "team-run"


class RefusedWrite(Value, frozen=True):
    """A file that changed in a mediated workspace after the body had seen it."""

    path: str
    diff: str


class Receipt(Value, frozen=True, kw_only=True):
    """What one agent did. `retried` names the fields that had moved by the time its writes landed."""

    agent: str
    status: Literal["ok", "failed", "skipped", "rejected"]
    started_at: datetime
    ended_at: datetime
    writes: dict[str, Any] = {}  # noqa: RUF012 - msgspec copies an empty default
    error: str | None = None
    retried: tuple[str, ...] = ()
    model_requested: tuple[str, ...] = ()
    model_served: str | None = None
    spend: Spend | None = None
    lane_wait: float = 0
    confinement: str | None = None
    grants: Grants | None = None
    admitted: tuple[str, ...] = ()
    refused: tuple[RefusedWrite, ...] = ()


class Tally(Value, frozen=True):
    """`ballots` gives the voters for each answer. With no majority nothing is `decided`."""

    field: str
    ballots: dict[str, tuple[str, ...]]
    abstentions: tuple[str, ...]
    dissent: tuple[str, ...]
    decided: bool
    value: Any = None


class Ask(Value, frozen=True):
    text: str
    asked_at: datetime
    approved: bool | None = None
    note: str = ""


class Run(Value, frozen=True):
    """`banked` is what it will fold onto the team's memory if it completes."""

    id: int
    definition: Definition
    deployment: int
    environment: str | None
    provenance: str
    input: dict[str, str]
    state: dict[str, Any]
    banked: dict[str, Any]
    receipts: dict[str, Receipt]
    hashes: dict[str, str]
    tallies: dict[str, Tally]
    asks: dict[str, Ask]
    started_at: datetime
    chain: str = ""
    outcome: Status | None = None
    reason: str | None = None
    ended_at: datetime | None = None
    seal: str | None = None
    tasks: tuple[int, ...] = ()

    @property
    def status(self) -> Status:
        return self.outcome or ("waiting" if self.open_asks else "running")

    @property
    def open_asks(self) -> list[str]:
        over = self.outcome or self.rejected_at
        return [] if over else [name for name, ask in self.asks.items() if ask.approved is None]

    @property
    def rejected_at(self) -> str | None:
        return next((name for name, ask in self.asks.items() if ask.approved is False), None)


class RunEvent(Event, frozen=True):
    pass


class RunStarted(RunEvent, frozen=True, tag="team_run.started"):
    """`provenance` says what started it, and `memory` is what the team knew then."""

    id: int
    definition: Definition
    deployment: int
    environment: str | None
    provenance: str
    input: dict[str, str]
    memory: dict[str, Any]


class AgentSettled(RunEvent, frozen=True, tag="team_run.agent_settled"):
    """An agent is finished, and its writes have landed. `hash` links its receipt to the one before."""

    receipt: Receipt
    hash: str


class VoteCounted(RunEvent, frozen=True, tag="team_run.vote_counted"):
    """Every voter on a field has settled."""

    tally: Tally
    hash: str


class GateReached(RunEvent, frozen=True, tag="team.waiting"):
    """The run waits for a person."""

    team: str
    agent: str
    text: str


class GateAnswered(RunEvent, frozen=True, tag="team_run.gate_answered"):
    """A person approved, with a note for the agents that follow, or rejected."""

    agent: str
    approved: bool
    note: str


class RunEnded(RunEvent, frozen=True, tag="team_run.ended"):
    """`seal` signs the last hash of its receipts. `tasks` are those that it wrote."""

    outcome: Status
    reason: str | None
    seal: str
    tasks: tuple[int, ...] = ()


def evolve(run: Run, event: RunEvent, at: datetime) -> Run:
    match event:
        case RunStarted(definition=team):
            state: dict[str, Any] = {
                field: [] if kind == "list" else None for field, kind in team.fields.items()
            } | event.memory
            given = event.id, team, event.deployment, event.environment, event.provenance, event.input
            return Run(*given, state, {}, {}, {}, {}, {}, at)
        case AgentSettled(receipt=receipt):
            landing = run.definition.agents[receipt.agent].landing
            for field, value in receipt.writes.items() if landing != "vote" else ():
                run = _landed(run, field, value, extend=landing == "extend")
            receipts, hashes = run.receipts | {receipt.agent: receipt}, run.hashes | {receipt.agent: event.hash}
            return replace(run, receipts=receipts, hashes=hashes, chain=event.hash)
        case VoteCounted(tally=tally):
            run = _landed(run, tally.field, tally.value, extend=False) if tally.decided else run
            tallies, hashes = run.tallies | {tally.field: tally}, run.hashes | {f"vote:{tally.field}": event.hash}
            return replace(run, tallies=tallies, hashes=hashes, chain=event.hash)
        case GateReached():
            return replace(run, asks=run.asks | {event.agent: Ask(event.text, at)})
        case GateAnswered():
            answered = replace(run.asks[event.agent], approved=event.approved, note=event.note)
            return replace(run, asks=run.asks | {event.agent: answered})
        case RunEnded():
            return replace(
                run, outcome=event.outcome, reason=event.reason, ended_at=at, seal=event.seal, tasks=event.tasks
            )
    return run


def _landed(run: Run, field: str, value: Any, *, extend: bool) -> Run:
    fold = run.definition.memory.get(field)
    adds = extend or fold == "extend"
    state = run.state | {field: [*run.state[field], *value] if adds else value}
    if fold is None:
        return replace(run, state=state)
    banked = [*run.banked.get(field, ()), *value] if fold == "extend" else state[field]
    return replace(run, state=state, banked=run.banked | {field: banked})


RUN = Aggregate("teamrun", "team run", RunEvent, evolve)
