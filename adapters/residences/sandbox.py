"""The sandbox residence: a container from the team's `base`, thrown away afterwards."""

import asyncio
import os
import re
import shutil
from collections.abc import Mapping
from secrets import token_hex

from adapters.residences.box import ROOT, Box, Ending, execute
from domain.errors import WorkFailedError
from domain.text import one_line

_CLOSED = ("--read-only", "--tmpfs=/tmp", "--cap-drop=ALL", "--security-opt=no-new-privileges", "--pull=never")
_LIMITS = ("--ulimit=nofile=1024:1024", "--ulimit=nproc=4096:4096")
_PULL_SECONDS = 600


class Container:
    shares_files = True

    def __init__(self, base: str | None, env: Mapping[str, str]) -> None:
        self._engine = next((engine for engine in ("podman", "docker") if shutil.which(engine)), None)
        self._image, self._env = re.sub(r"^([a-z]+)-(\d[\d.]*)$", r"\1:\2", base or ""), env  # node-20 is node:20.
        self.name = f"sandbox ({self._engine}, {self._image})"

    async def problem(self, *, net: bool) -> str | None:
        if self._engine is None:
            return "Neither podman nor Docker is installed. Install one."
        if not re.fullmatch(r"\w[\w./:@-]*", self._image):
            return 'It needs an image. Set base under [environment], such as "node-20".'
        there = await self._ask("image", "inspect", self._image)
        if there.code and (pulled := await self._ask("pull", "--quiet", self._image)).code:
            return f"The image {self._image} cannot be had ({_said(pulled)}). Pull it by hand, or give its full name."
        ending = await self.run(Box(["true"], b"", {}, {}, net, timeout=60))
        return (
            f"{self._engine} cannot run it here ({_said(ending)}). Mend that, or choose another."
            if ending.code
            else None
        )

    async def run(self, box: Box) -> Ending:
        name = f"harmonic-{token_hex(6)}"
        argv = [str(self._engine), "run", "--rm", "--interactive", f"--name={name}", *_CLOSED, *_LIMITS]
        argv += [] if box.net else ["--network=none"]
        # Rootless podman's root is this user already. podman alone can end a body that outlives a killed service.
        argv += (
            [f"--user={os.getuid()}:{os.getgid()}"]
            if self._engine == "docker"
            else [f"--timeout={box.timeout + 5:.0f}"]
        )
        for paths, how in ((box.read, "ro"), (box.write, "rw")):
            for inside, host in paths.items():
                if ":" in f"{host}{inside}":
                    raise WorkFailedError(f"A container cannot be given {inside}, which has a colon in its path.")
                argv.append(f"--volume={host}:{inside}:{how}")
        argv += [f"--workdir={ROOT if box.read or box.write else '/'}", "--env=HOME=/tmp", "--entrypoint=", self._image]
        try:
            return await execute([*argv, *box.work], self._env, box.stdin, box.timeout)
        except BaseException:
            await asyncio.shield(self._ask("kill", name))
            raise

    async def _ask(self, *arguments: str) -> Ending:
        return await execute([str(self._engine), *arguments], self._env, b"", _PULL_SECONDS)


def _said(ending: Ending) -> str:
    return one_line(ending.stderr.decode(errors="replace"), 200)
