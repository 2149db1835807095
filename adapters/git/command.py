"""Running the git program."""

import asyncio
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from adapters.children import Child
from domain.errors import NeedsOperatorError, UnavailableError
from domain.text import one_line

_SETTINGS = (
    *("-c", "maintenance.auto=false", "-c", "gc.auto=0", "-c", "advice.detachedHead=false"),
    *("-c", "rerere.enabled=false"),  # It would hide conflicts from us, and teach the user's git an agent's choices.
    *("-c", "submodule.recurse=false"),  # It fails in a worktree whose submodules are not cloned yet.
)
_UNATTENDED = {"GIT_TERMINAL_PROMPT": "0", "GIT_EDITOR": "true", "GIT_MERGE_AUTOEDIT": "no", "LANGUAGE": "en"}
_LOCKED = re.compile(r"Unable to create '(.*\.lock)': File exists|failed to read (.*/commondir)")


class GitError(NeedsOperatorError):
    """git exits with 1 for a conflict or a hook's refusal, and with 128 when it cannot go on."""

    def __init__(self, command: str, code: int, output: str) -> None:
        said = " ".join(line for line in output.splitlines() if not line.startswith("hint:"))
        super().__init__(f"git {command} failed: {one_line(said).rstrip('.')}.")
        self.exit_code, self.output = code, output


@dataclass(frozen=True)
class Git:
    cwd: Path
    env: Mapping[str, str]
    timeout: float

    def at(self, cwd: Path) -> "Git":
        # Should a worktree lose its .git file, git must not go on to find a repository above it.
        return replace(self, cwd=cwd).given(GIT_CEILING_DIRECTORIES=str(cwd.parent))

    def given(self, **env: str) -> "Git":
        return replace(self, env={**self.env, **env})

    async def __call__(self, *arguments: str) -> str:
        """What git printed, without the last newline."""
        code, output, errors = await self._run(arguments)
        if code == 0:
            return output.removesuffix("\n")
        if locked := _LOCKED.search(errors):
            raise UnavailableError(f"Another git process holds {locked[1] or locked[2]}.")
        raise GitError(_verb(arguments), code, errors + output)

    async def answer(self, *arguments: str) -> str | None:
        """For questions that git answers with "no" by exiting with 1."""
        try:
            return await self(*arguments)
        except GitError as error:
            if error.exit_code != 1:
                raise
            return None

    async def _run(self, arguments: tuple[str, ...]) -> tuple[int, str, str]:
        try:
            child = await Child.start(("git", *_SETTINGS, *arguments), self.cwd, {**self.env, **_UNATTENDED})
        except (FileNotFoundError, NotADirectoryError) as error:
            raise NeedsOperatorError(f"{error.filename} is missing. Put it back, or install it.") from None
        output, errors = asyncio.create_task(child.stdout.read()), asyncio.create_task(child.stderr.read())
        try:
            async with asyncio.timeout(self.timeout):
                code = await child.wait()
            await asyncio.wait([output, errors], timeout=1)  # A hook's daemon may keep the pipes open.
        except TimeoutError:
            await child.stop()
            raise NeedsOperatorError(
                f"git {_verb(arguments)} took more than {self.timeout:g} s. "
                "Check the repository's hooks, filters and commit signing, or raise git.timeoutSeconds."
            ) from None
        except asyncio.CancelledError:
            await child.stop()
            raise
        finally:
            child.transport.close()
        return code, (await output).decode(errors="backslashreplace"), (await errors).decode(errors="replace")


def _verb(arguments: tuple[str, ...]) -> str:
    return _verb(arguments[2:]) if arguments[0] == "-c" else arguments[0]
