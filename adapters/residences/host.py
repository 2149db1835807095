"""What this machine has for boxes: its residences, the paths that may be granted, and a folder to work in."""

import os
import shutil
from pathlib import Path

from adapters.children import MARK, inherited_environment
from adapters.residences import grants
from adapters.residences.box import Residence
from adapters.residences.local import Bubblewrap
from adapters.residences.sandbox import Container
from adapters.residences.vm import Qemu
from domain.setup.scope import Scope
from domain.teams.definition import Definition, Environment
from domain.teams.settings import MACHINE, ROOTS


class Host:
    """`home` is a folder of its own in the data directory. Every process that it starts carries `mark`."""

    def __init__(self, home: Path, mark: str) -> None:
        self.home, self.scratch, self.mark = home, home / ".scratch", {MARK: mark}
        shutil.rmtree(self.scratch, ignore_errors=True)
        self.scratch.mkdir(mode=0o700, parents=True, exist_ok=True)

    def residence(self, kind: str, team: Definition, scope: Scope) -> Residence:
        bare = {"PATH": os.environ.get("PATH", os.defpath)} | self.mark
        if kind == "sandbox":
            return Container((team.environment or Environment()).base, inherited_environment() | self.mark)
        return Qemu(scope[MACHINE], self.scratch, bare) if kind == "vm" else Bubblewrap(bare)

    def granted(self, path: str, scope: Scope) -> Path:
        return grants.resolve(path, scope[ROOTS], self.home.parent)
