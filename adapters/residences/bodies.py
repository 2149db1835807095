"""Command bodies: judging their boxes, preparing their world, and running them."""

import asyncio
import os
import shutil
import time
from collections.abc import Collection, Mapping
from hashlib import sha256
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

import msgspec

from adapters.children import MARK, inherited_environment
from adapters.git.command import Git
from adapters.residences import grants
from adapters.residences.box import ROOT, Box, Ending, Residence
from adapters.residences.local import Bubblewrap
from adapters.residences.mediation import Copy
from adapters.residences.sandbox import Container
from adapters.residences.vm import Qemu
from domain.errors import HarmonicError, InvalidError, RefusedError, WorkFailedError
from domain.setup.scope import Scope
from domain.teams.bodies import Outcome
from domain.teams.definition import Definition, Environment, Grants
from domain.teams.reading import Fault
from domain.teams.settings import MACHINE, ROOTS
from domain.text import one_line

_FRESH_SECONDS = 600
"""How long what a plan prepared serves its deploy."""
_SETUP_SECONDS = 1800
_GRANT_FIX = "Name a path under the setting teams.roots."


class Boxes:
    """`home` is a folder of its own in the data directory. Every process that it starts carries `mark`."""

    def __init__(self, home: Path, mark: str) -> None:
        self._home, self._scratch, self._mark = home, home / ".scratch", {MARK: mark}
        self._preparing, self._landing = asyncio.Lock(), asyncio.Lock()
        shutil.rmtree(self._scratch, ignore_errors=True)
        self._scratch.mkdir(mode=0o700, parents=True, exist_ok=True)

    async def judge(self, team: Definition, scope: Scope) -> list[Fault]:
        faults, problems = [], {}
        needs: dict[str, tuple[str, bool]] = {
            f"agents.{n}.residence": (a.residence or "local", bool(a.grants and a.grants.net))
            for n, a in team.agents.items()
            if a.work
        }
        if team.environment and team.environment.setup:
            needs["environment.setup"] = _setup_residence(team), True
        for place, (kind, net) in needs.items():
            if (kind, net) not in problems:
                problems[kind, net] = await self._residence(kind, team, scope).problem(net=net)
            if problem := problems[kind, net]:
                faults.append(Fault(place, f"This host cannot provide the residence {kind}.", problem))
        named = [
            (f"agents.{n}.grants", path, path in a.grants.files)
            for n, a in team.agents.items()
            if a.grants
            for path in (*a.grants.read, *a.grants.files)
        ]
        named += [
            ("environment.repos", repo, True) for repo in (team.environment or Environment()).repos if not _remote(repo)
        ]
        for place, path, folder in named:
            try:
                if not self._granted(path, scope).is_dir() and folder:
                    raise RefusedError(f"{path} is no folder.")
            except RefusedError as error:
                faults.append(Fault(place, str(error), _GRANT_FIX))
        return faults

    async def prepare(
        self, team: Definition, files: Mapping[str, str], scope: Scope, in_use: Collection[str | None]
    ) -> str | Fault | None:
        if not (team.environment or any(agent.work for agent in team.agents.values())):
            return None
        digest = sha256(
            msgspec.json.encode([team.environment, _setup_residence(team), files], order="sorted")
        ).hexdigest()[:16]
        async with self._preparing:
            (folder := self._home / team.name).mkdir(mode=0o700, exist_ok=True)
            fresh = [
                path for path in folder.iterdir() if time.time() - int(path.name.partition("-")[0]) < _FRESH_SECONDS
            ]
            for old in [path for path in folder.iterdir() if path not in fresh and path.name not in in_use]:
                await asyncio.to_thread(shutil.rmtree, old, ignore_errors=True)
            if same := next((path for path in fresh if path.name.endswith(digest)), None):
                return same.name
            with TemporaryDirectory(dir=self._scratch, ignore_cleanup_errors=True) as draft:
                if fault := await self._fill(Path(draft, "root"), team, files, scope):
                    return fault
                return Path(draft, "root").rename(folder / f"{time.time():.0f}-{digest}").name

    async def run(self, team: Definition, name: str, environment: str | None, scope: Scope, stdin: bytes) -> Outcome:
        agent = team.agents[name]
        asked, residence = agent.grants or Grants(), self._residence(agent.residence or "local", team, scope)
        # Links are followed again now, as they may have been changed since the plan.
        read, write = ({path: self._granted(path, scope) for path in paths} for paths in (asked.read, asked.files))
        served = Grants(net=asked.net, read=tuple(map(str, read.values())), files=tuple(map(str, write.values())))
        with TemporaryDirectory(dir=self._scratch, ignore_cleanup_errors=True) as scratch:
            shared = [path for path in write if not residence.shares_files or _shared(team, name, write[path])]
            async with self._landing:
                copies = {
                    path: await asyncio.to_thread(Copy, write[path], Path(scratch, str(n)))
                    for n, path in enumerate(shared)
                }
            read[ROOT] = self._home / team.name / str(environment)
            write |= {path: copy.path for path, copy in copies.items()}
            try:
                ending = await residence.run(Box(agent.work or (), stdin, read, write, asked.net, agent.timeout))
            except WorkFailedError as error:
                return Outcome("", str(error), residence.name, served)
            if ending.code:
                return Outcome("", _failure(ending), residence.name, served)
            async with self._landing:
                landed = [await asyncio.to_thread(copy.land) for copy in copies.values()]
        admitted, refused = (tuple(item for one in landed for item in one[side]) for side in (0, 1))
        return Outcome(ending.stdout.decode(errors="replace"), None, residence.name, served, admitted, refused)  # type: ignore[arg-type]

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
            place, git = "environment.repos", Git(root, inherited_environment() | self._mark, _SETUP_SECONDS)
            for repo in world.repos:
                source = repo if _remote(repo) else self._granted(repo, scope).as_uri()
                await git("clone", "--quiet", "--depth=1", "--", source)
            place = "environment.setup"
            if world.setup:
                box = Box(world.setup.work, b"", {}, {ROOT: root}, net=True, timeout=_SETUP_SECONDS)
                if (ending := await self._residence(_setup_residence(team), team, scope).run(box)).code:
                    raise WorkFailedError(_failure(ending))
        except (HarmonicError, OSError) as error:
            return Fault(place, str(error), "Mend that, and plan again.")
        return None

    def _residence(self, kind: str, team: Definition, scope: Scope) -> Residence:
        bare = {"PATH": os.environ.get("PATH", os.defpath)} | self._mark
        if kind == "sandbox":
            return Container((team.environment or Environment()).base, inherited_environment() | self._mark)
        return Qemu(scope[MACHINE], self._scratch, bare) if kind == "vm" else Bubblewrap(bare)

    def _granted(self, path: str, scope: Scope) -> Path:
        return grants.resolve(path, scope[ROOTS], self._home.parent)


def _shared(team: Definition, name: str, root: Path) -> bool:
    """Whether another agent may change the same tree, under whatever name."""
    theirs = (
        Path(path).resolve()
        for other, agent in team.agents.items()
        if other != name and agent.grants
        for path in agent.grants.files
    )
    return any(root.is_relative_to(other) or other.is_relative_to(root) for other in theirs)


def _setup_residence(team: Definition) -> str:
    """What the setup builds must suit the machine that will use it."""
    return "sandbox" if any(agent.residence == "sandbox" for agent in team.agents.values()) else "local"


def _remote(repo: str) -> bool:
    return repo.startswith(("https://", "http://", "ssh://")) or (repo.startswith("git@") and ":" in repo)


def _failure(ending: Ending) -> str:
    words = one_line((ending.stderr.strip() or ending.stdout)[-1500:].decode(errors="replace"), 1500)
    return f"It exited with code {ending.code}" + (f": {words}" if words else ".")
