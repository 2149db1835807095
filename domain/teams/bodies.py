"""What Harmonic needs of the boxes that a team's commands run in."""

from collections.abc import Collection, Mapping
from typing import Protocol

from domain.log import Value
from domain.setup.scope import Scope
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
    async def judge(self, team: Definition, scope: Scope) -> list[Fault]:
        """Each residence that this host cannot provide, and each grant that is not under the service's roots."""

    async def prepare(
        self, team: Definition, files: Mapping[str, str], scope: Scope, in_use: Collection[str | None]
    ) -> str | Fault | None:
        """Make the root that the bodies see: `files` from beside the team file, the repositories, and the setup.

        Returns its name, why that failed, or None if the team has no use for one. Old roots go unless `in_use`.
        """

    async def run(self, team: Definition, name: str, environment: str | None, scope: Scope, stdin: bytes) -> Outcome:
        """Run one agent's `work`, within its time limit. Being cancelled ends the body."""
