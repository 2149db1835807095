"""Running a team's command bodies, each in its box."""

import asyncio
from collections.abc import Collection, Mapping
from pathlib import Path
from tempfile import TemporaryDirectory

from adapters.residences.box import ROOT, Box
from adapters.residences.environments import Environments
from adapters.residences.host import Host
from adapters.residences.judging import judge
from adapters.residences.mediation import Copy, land
from domain.errors import WorkFailedError
from domain.setup.scope import Scope
from domain.teams.bodies import Outcome
from domain.teams.definition import Definition, Grants
from domain.teams.reading import Fault


class Boxes:
    def __init__(self, home: Path, mark: str) -> None:
        self._host, self._landing = Host(home, mark), asyncio.Lock()
        self._environments = Environments(self._host)

    async def judge(self, team: Definition, scope: Scope) -> list[Fault]:
        return await judge(self._host, team, scope)

    async def prepare(
        self, team: Definition, files: Mapping[str, str], scope: Scope, in_use: Collection[str | None]
    ) -> str | Fault | None:
        return await self._environments.prepare(team, files, scope, in_use)

    async def run(self, team: Definition, name: str, environment: str | None, scope: Scope, stdin: bytes) -> Outcome:
        agent = team.agents[name]
        asked, residence = agent.grants or Grants(), self._host.residence(agent.residence or "local", team, scope)
        # Links are followed again now, as they may have been changed since the plan.
        read, write = ({path: self._host.granted(path, scope) for path in paths} for paths in (asked.read, asked.files))
        served = Grants(net=asked.net, read=tuple(map(str, read.values())), files=tuple(map(str, write.values())))
        with TemporaryDirectory(dir=self._host.scratch, ignore_cleanup_errors=True) as scratch:
            shared = [path for path in write if not residence.shares_files or _shared(team, name, write[path])]
            async with self._landing:
                copies = {
                    path: await asyncio.to_thread(Copy, write[path], Path(scratch, str(n)))
                    for n, path in enumerate(shared)
                }
            read[ROOT] = self._host.home / team.name / str(environment)
            write |= {path: copy.path for path, copy in copies.items()}
            try:
                ending = await residence.run(Box(agent.work or (), stdin, read, write, asked.net, agent.timeout))
            except WorkFailedError as error:
                return Outcome("", str(error), residence.name, served)
            if ending.code:
                return Outcome("", ending.failure, residence.name, served)
            async with self._landing:
                admitted, refused = await land(list(copies.values()))
        return Outcome(ending.stdout.decode(errors="replace"), None, residence.name, served, admitted, refused)


def _shared(team: Definition, name: str, root: Path) -> bool:
    """Whether another agent may change the same tree, under whatever name."""
    theirs = (
        Path(path).resolve()
        for other, agent in team.agents.items()
        if other != name and agent.grants
        for path in agent.grants.files
    )
    return any(root.is_relative_to(other) or other.is_relative_to(root) for other in theirs)
