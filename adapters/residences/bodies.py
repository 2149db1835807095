"""Command bodies."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from domain.teams.bodies import Outcome
from domain.teams.definition import Definition
from domain.teams.reading import Fault


class Boxes:
    """`home` is a folder of its own in the data directory. Every process that it starts carries `mark`."""

    def __init__(self, home: Path, mark: str) -> None:
        self._home, self._mark = home, mark

    async def judge(self, team: Definition, roots: Sequence[str]) -> list[Fault]:
        working = [name for name, agent in team.agents.items() if agent.work]
        return [Fault(f"agents.{name}.work", "This host has no residence for it.", "Remove it.") for name in working]

    async def prepare(self, team: Definition, files: Mapping[str, str]) -> str | Fault | None:
        return None

    async def run(
        self, team: Definition, agent: str, environment: str | None, roots: Sequence[str], stdin: bytes
    ) -> Outcome:
        raise NotImplementedError
