"""What every residence is handed, and how its program is run."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from adapters.children import Child
from domain.errors import WorkFailedError
from domain.text import one_line

ROOT = "/team"
"""Where a body finds the prepared root. It starts there."""
MAX_OUTPUT = 8 << 20


@dataclass(frozen=True)
class Box:
    """`read` and `write` map paths inside to paths on the host. Nothing else of the host's is within reach."""

    work: Sequence[str]
    stdin: bytes
    read: Mapping[str, Path]
    write: Mapping[str, Path]
    net: bool
    timeout: float


@dataclass(frozen=True)
class Ending:
    code: int
    stdout: bytes
    stderr: bytes

    @property
    def failure(self) -> str:
        words = one_line((self.stderr.strip() or self.stdout)[-1500:].decode(errors="replace"), 1500)
        return f"It exited with code {self.code}" + (f": {words}" if words else ".")


class Residence(Protocol):
    name: str
    """What a receipt says served."""
    shares_files: bool
    """If not, it works on copies, and every write is mediated."""

    async def problem(self, *, net: bool) -> str | None:
        """Why this host cannot provide it, and the fix."""

    async def run(self, box: Box) -> Ending: ...


async def execute(argv: Sequence[str], env: Mapping[str, str], stdin: bytes, timeout: float) -> Ending:
    child = await Child.start(argv, Path("/"), env, stdin=True)
    try:
        async with asyncio.timeout(timeout):
            child.stdin.write(stdin)
            child.stdin.close()
            stdout, stderr = await asyncio.gather(_read(child.stdout), _read(child.stderr))
            return Ending(await child.wait(), stdout, stderr)
    except TimeoutError:
        raise WorkFailedError(f"It ran past its limit of {timeout:g} s.") from None
    finally:
        await child.stop()
        child.transport.close()


async def _read(stream: asyncio.StreamReader) -> bytes:
    held = bytearray()
    while chunk := await stream.read(1 << 16):
        held += chunk
        if len(held) > MAX_OUTPUT:
            raise WorkFailedError(f"It printed more than {MAX_OUTPUT >> 20} MB. Have it write a file instead.")
    return bytes(held)
