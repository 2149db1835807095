"""A team, by name: its present deployment, and the memory that outlives deployments."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any

from msgspec.structs import replace

from domain.audit.seal import Signer, seal
from domain.errors import NotFoundError
from domain.log import Aggregate, Event, Events, Value
from domain.teams.chain import link
from domain.teams.definition import Definition, FieldType, Fold

MAX_REMEMBERED = 1000
"""A memory that extends keeps this many items. The log has the older ones."""
FOLD_SEAL = "team-memory"


class Remembered(Value, frozen=True):
    fold: Fold
    type: FieldType
    value: Any


class Deployment(Value, frozen=True):
    """`environment` names the root that was prepared for its command bodies."""

    number: int
    source: str
    definition: Definition
    environment: str | None = None


class Team(Value, frozen=True):
    """`hook_epoch` goes into its hooks' tokens, so that they can be replaced."""

    deployment: Deployment | None
    deployments: int
    memory: dict[str, Remembered]
    chain: str = ""
    last_fired: datetime | None = None
    hook_epoch: int = 0


class Folded(Value, frozen=True):
    """What one run added to, or put in place of, one field."""

    team: str
    run: int
    field: str
    fold: Fold
    type: FieldType
    value: Any


class TeamEvent(Event, frozen=True):
    pass


class TeamDeployed(TeamEvent, frozen=True, tag="team.deployed"):
    """A team file planned clean, and is the one that runs from now on."""

    deployment: Deployment


class TeamRetired(TeamEvent, frozen=True, tag="team.retired"):
    """The team starts no more runs. Its memory stays."""


class HooksRotated(TeamEvent, frozen=True, tag="team.hooks_rotated"):
    """The team's hook URLs were replaced."""


class ScheduleFired(TeamEvent, frozen=True, tag="team.schedule_fired"):
    """The run that was due at this time was started."""

    due: datetime


class MemoryFolded(TeamEvent, frozen=True, tag="team.memory_folded"):
    """A run's settlement was folded onto the team's memory. `hash` links it to the fold before, and is sealed."""

    folded: Folded
    hash: str
    seal: str


def evolve(team: Team, event: TeamEvent, at: datetime) -> Team:
    match event:
        case TeamDeployed(deployment=deployment):
            return replace(team, deployment=deployment, deployments=deployment.number)
        case TeamRetired():
            return replace(team, deployment=None, hook_epoch=team.hook_epoch + 1)
        case HooksRotated():
            return replace(team, hook_epoch=team.hook_epoch + 1)
        case ScheduleFired():
            return replace(team, last_fired=event.due)
        case MemoryFolded(folded=folded):
            old, value = team.memory.get(folded.field), folded.value
            if folded.fold == "extend":
                value = [*(old.value if old else ()), *value][-MAX_REMEMBERED:]
            memory = team.memory | {folded.field: Remembered(folded.fold, folded.type, value)}
            return replace(team, memory=memory, chain=event.hash)
    return team


def deployed(team: Team, name: str) -> Deployment:
    if team.deployment is None:
        raise NotFoundError(f"No team {name[:80]!r} is deployed. `harmonic team list` shows those that are.")
    return team.deployment


def deploy(team: Team, source: str, definition: Definition, environment: str | None) -> Events:
    return [TeamDeployed(Deployment(team.deployments + 1, source, definition, environment))]


def fold(team: Team, definition: Definition, run: int, banked: Mapping[str, Any], signer: Signer) -> Events:
    """Each run folds only what it added, onto memory as it is by then, so runs that overlap lose nothing."""
    events, chain = [], team.chain
    for field, value in banked.items():
        how, kind, old = definition.memory[field], definition.fields[field], team.memory.get(field)
        if old is None or (old.fold, old.type) == (how, kind):  # A later deployment may have given it another shape.
            chain = link(chain, folded := Folded(definition.name, run, field, how, kind, value))
            events.append(MemoryFolded(folded, chain, seal(signer, FOLD_SEAL, chain).decode()))
    return events


TEAM = Aggregate("team", "team", TeamEvent, evolve, Team(None, 0, {}))
