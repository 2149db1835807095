"""The root that a team's bodies see: the files beside its team file, its repositories, and what its setup made."""

import asyncio
import shutil
import time
from collections.abc import Collection, Mapping
from hashlib import sha256
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

import msgspec

from adapters.children import inherited_environment
from adapters.git.command import Git
from adapters.residences.box import ROOT, Box
from adapters.residences.host import Host
from domain.errors import HarmonicError, InvalidError, WorkFailedError
from domain.setup.scope import Scope
from domain.teams.definition import Definition, Environment
from domain.teams.reading import Fault

_FRESH_SECONDS = 600
"""How long what a plan prepared serves its deploy."""
_SETUP_SECONDS = 1800


class Environments:
    def __init__(self, host: Host) -> None:
        self._host, self._preparing = host, asyncio.Lock()

    async def prepare(
        self, team: Definition, files: Mapping[str, str], scope: Scope, in_use: Collection[str | None]
    ) -> str | Fault | None:
        if not (team.environment or any(agent.work for agent in team.agents.values())):
            return None
        digest = sha256(
            msgspec.json.encode([team.environment, setup_residence(team), files], order="sorted")
        ).hexdigest()[:16]
        async with self._preparing:
            (folder := self._host.home / team.name).mkdir(mode=0o700, exist_ok=True)
            fresh = [
                path for path in folder.iterdir() if time.time() - int(path.name.partition("-")[0]) < _FRESH_SECONDS
            ]
            for old in [path for path in folder.iterdir() if path not in fresh and path.name not in in_use]:
                await asyncio.to_thread(shutil.rmtree, old, ignore_errors=True)
            if same := next((path for path in fresh if path.name.endswith(digest)), None):
                return same.name
            with TemporaryDirectory(dir=self._host.scratch, ignore_cleanup_errors=True) as draft:
                if fault := await self._fill(Path(draft, "root"), team, files, scope):
                    return fault
                return Path(draft, "root").rename(folder / f"{time.time():.0f}-{digest}").name

    async def _fill(self, root: Path, team: Definition, files: Mapping[str, str], scope: Scope) -> Fault | None:
        world, place = team.environment or Environment(), "the file"
        root.mkdir()
        try:
            for name, text in files.items():
                if "\0" in name or PurePosixPath(name).is_absolute() or ".." in PurePosixPath(name).parts:
                    raise InvalidError(f"{name!r} is not beside the team file.")
                (root / name).parent.mkdir(parents=True, exist_ok=True)
                (root / name).write_text(text, "utf-8", "replace")
                (root / name).chmod(0o755)
            place, git = "environment.repos", Git(root, inherited_environment() | self._host.mark, _SETUP_SECONDS)
            for repo in world.repos:
                source = repo if is_remote(repo) else self._host.granted(repo, scope).as_uri()
                await git("clone", "--quiet", "--depth=1", "--", source)
            place = "environment.setup"
            if world.setup:
                box = Box(world.setup.work, b"", {}, {ROOT: root}, net=True, timeout=_SETUP_SECONDS)
                if (ending := await self._host.residence(setup_residence(team), team, scope).run(box)).code:
                    raise WorkFailedError(ending.failure)
        except (HarmonicError, OSError) as error:
            return Fault(place, str(error), "Mend that, and plan again.")
        return None


def setup_residence(team: Definition) -> str:
    """What the setup builds must suit the machine that will use it."""
    return "sandbox" if any(agent.residence == "sandbox" for agent in team.agents.values()) else "local"


def is_remote(repo: str) -> bool:
    return repo.startswith(("https://", "http://", "ssh://")) or (repo.startswith("git@") and ":" in repo)
