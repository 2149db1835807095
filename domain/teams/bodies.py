"""What Harmonic needs of the boxes that a team's commands run in."""

from collections.abc import Mapping, Sequence
from typing import Protocol

from domain.log import Value
from domain.teams.definition import Definition, Grants
from domain.teams.reading import Fault
from domain.teams.run import RefusedWrite


class Outcome(Value, frozen=True):
    """`failure` says why the body failed, in its own last words. `confinement` and `grants` are what really served."""

    stdout: str
    failure: str | None
    confinement: str
    grants: Grants
    admitted: tuple[str, ...] = ()
    refused: tuple[RefusedWrite, ...] = ()


class Bodies(Protocol):
    async def judge(self, team: Definition, roots: Sequence[str]) -> list[Fault]:
        """Each residence that this host cannot provide, and each grant that is not under `roots`."""

    async def prepare(self, team: Definition, files: Mapping[str, str]) -> str | Fault | None:
        """Make the root that the bodies see: `files` from beside the team file, the repositories, and the setup.

        Returns its name, or why that failed, or None for a team that has no use for one.
        """

    async def run(
        self, team: Definition, agent: str, environment: str | None, roots: Sequence[str], stdin: bytes
    ) -> Outcome:
        """Run one agent's `work`, within its time limit. Being cancelled ends the body."""
