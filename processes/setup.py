"""Commands on the Setup. Those that name something outside first look whether it is there."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, Concatenate

from adapters.children import installed
from adapters.git.repository import Repository
from domain.errors import InvalidError
from domain.log import Events
from domain.setup import commands
from domain.setup.harness import Harness
from domain.setup.scope import Scope
from domain.setup.setting import Setting
from domain.setup.settings import BASE_BRANCH
from domain.setup.state import INSTANCE, SETUP, Setup
from processes.journal import P, Work
from processes.requests import Request
from processes.surroundings import Surroundings


class SetupCommands:
    def __init__(self, surroundings: Surroundings) -> None:
        self._surroundings = surroundings

    async def decide(
        self, request: Request, rule: Callable[Concatenate[Setup, P], Events], *a: P.args, **k: P.kwargs
    ) -> Setup:
        async def unit(work: Work) -> None:
            await work.decide(SETUP, INSTANCE, rule, *a, **k)

        await request.send(unit)
        return await request.journal.setup()

    async def add_workspace(self, request: Request, path: str, name: str | None) -> str:
        repository = await _open(path)
        branch = await repository.current_branch()

        async def unit(work: Work) -> str:
            setup = await work.decide(SETUP, INSTANCE, commands.add_workspace, name, str(repository.root), branch)
            return list(setup.workspaces)[-1]

        return await request.send(unit)

    async def move_workspace(self, request: Request, name: str, path: str) -> None:
        repository = await _open(path)
        await self.decide(request, commands.move_workspace, name, str(repository.root))
        await self._surroundings.pools.of(name).repair(repository)

    async def change(self, request: Request, workspace: str | None, setting: Setting[Any], value: object) -> Setup:
        scope = Scope(await request.journal.setup(), workspace)
        if setting is BASE_BRANCH and (branch := scope.admit(setting, value)):
            await (await self._surroundings.repository(scope)).require(branch)
        return await self.decide(request, commands.change, workspace, setting, value)

    def installed(self, harness: Harness) -> bool:
        return installed(harness)


async def _open(path: str) -> Repository:
    if "\0" in path or not Path(path).is_absolute():
        raise InvalidError(f"{path!r} is not an absolute path. Give the whole path, as the service sees it.")
    return await Repository.open(Path(path))
