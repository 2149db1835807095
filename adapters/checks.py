"""Running a check's command."""

import asyncio
import signal
import time
from collections.abc import Mapping
from pathlib import Path
from typing import IO

from adapters.archive import Folder
from adapters.children import MARK, Child, inherited_environment, sweep
from adapters.editable import redirected
from domain.errors import NeedsOperatorError
from domain.setup.checks import Command
from domain.tasks.state import CheckResult


async def run_command(command: Command, root: Path, env: Mapping[str, str], folder: Folder, name: str) -> CheckResult:
    """The program writes straight into the Archive file `name`, so nothing is cut and nothing is held in memory."""
    began = time.monotonic()
    with folder.create(name) as output:
        passed, summary = await _run(command, root, inherited_environment() | dict(env) | command.env, output)
    return CheckResult(command.name, passed, summary, name, round(time.monotonic() - began, 3))


async def _run(command: Command, root: Path, env: dict[str, str], output: IO[bytes]) -> tuple[bool, str]:
    program = command.command[0]
    env |= await asyncio.to_thread(redirected, env, program, root)
    try:
        child = await Child.start(command.command, root / command.directory, env, output=output)
    except (FileNotFoundError, NotADirectoryError, PermissionError) as error:
        problem = f"could not start ({error.strerror}: {error.filename})"
        if error.filename == program and "/" not in program:
            raise NeedsOperatorError(
                f"The check {command.name!r} {problem}. Put it on the service's PATH, or give its full path."
            ) from None
        return False, problem  # It is a path in the repository, which the agent can mend.
    try:
        code = await asyncio.wait_for(child.wait(), command.timeout_seconds)
    except TimeoutError:
        return False, f"ran past its limit of {command.timeout_seconds:g} s"
    finally:
        await child.stop()
        await sweep(env[MARK])
    if code < 0:
        return False, f"was ended by a signal ({signal.strsignal(-code)})"
    return code == 0, f"failed with exit code {code}" if code else "passed"
