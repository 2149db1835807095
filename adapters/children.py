"""Starting other programs, and making sure that they and their offspring end."""

import asyncio
import os
import shutil
import signal
import sys
from asyncio.subprocess import DEVNULL, PIPE, SubprocessStreamProtocol
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from fnmatch import fnmatchcase
from pathlib import Path
from typing import IO, Any

import psutil

from adapters.places import places
from domain.setup.harness import Harness

MARK = "SPAWNED_BY_HARMONIC"
"""Every descendant inherits this variable, so it finds those that left their process group or outlived us."""

GRACE_SECONDS = 2

_NEVER = ("HARMONIC_*", "GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX", "PWD")
_FOR_AGENTS = """
    PATH HOME USER LOGNAME SHELL TERM TZ LANG LANGUAGE LC_* TMPDIR XDG_* EDITOR
    *_PROXY *_proxy SSL_CERT_* *_CA_BUNDLE NODE_EXTRA_CA_CERTS SSH_AUTH_SOCK GNUPGHOME GPG_TTY
    GIT_AUTHOR_* GIT_COMMITTER_* GIT_CONFIG_GLOBAL GIT_CONFIG_SYSTEM GIT_CONFIG_NOSYSTEM GIT_SSH GIT_SSH_COMMAND
    VIRTUAL_ENV PYENV_* CONDA_PREFIX PYTHONPATH PIP_CERT UV_CACHE_DIR NVM_* NODE_PATH NODE_OPTIONS PNPM_HOME
    BUN_INSTALL VOLTA_HOME CARGO_HOME RUSTUP_* GOPATH GOROOT GOFLAGS GOCACHE GOMODCACHE GOPROXY GOPRIVATE
    JAVA_HOME GRADLE_USER_HOME MAVEN_HOME ANDROID_HOME DOTNET_ROOT GEM_HOME GEM_PATH RBENV_* ASDF_* MISE_DATA_DIR
    CC CXX CFLAGS CXXFLAGS LDFLAGS PKG_CONFIG_PATH LD_LIBRARY_PATH SDKROOT DEVELOPER_DIR NIX_PATH DOCKER_HOST
""".split()  # noqa: SIM905 - a table reads better than ninety lines


def inherited_environment() -> dict[str, str]:
    """The service's environment, without what is Harmonic's own or would point git at another repository."""
    return {name: value for name, value in os.environ.items() if not _matches(name, _NEVER)}


def agent_environment(harness: Harness) -> dict[str, str]:
    allowed = (*_FOR_AGENTS, *harness.pass_env)
    return {name: value for name, value in inherited_environment().items() if _matches(name, allowed)} | harness.env


def installed(harness: Harness) -> bool:
    found = shutil.which(harness.command[0], path=harness.env.get("PATH")) is not None
    return found and (not harness.needs_sign_in or bool(sign_ins(harness)))


def sign_ins(harness: Harness) -> list[str]:
    """The variables and files that suggest that it is signed in. None is opened."""
    env = agent_environment(harness)
    variables = [variable for variable in harness.sign_in_env if env.get(variable)]
    return variables + [str(path) for pattern in harness.sign_in_files for path in places(pattern, env)]


def _matches(name: str, patterns: Sequence[str]) -> bool:
    return any(fnmatchcase(name, pattern) for pattern in patterns)


class Child(SubprocessStreamProtocol):
    """A process in a session of its own.

    asyncio's Process.wait also waits for the pipes to close, which a grandchild can put off for ever.
    """

    stdin: asyncio.StreamWriter
    stdout: asyncio.StreamReader
    stderr: asyncio.StreamReader
    transport: asyncio.SubprocessTransport

    def __init__(self) -> None:
        super().__init__(limit=1 << 18, loop=asyncio.get_running_loop())
        self._exited = asyncio.Event()

    @classmethod
    async def start(
        cls,
        argv: Sequence[str],
        cwd: Path,
        env: Mapping[str, str],
        *,
        stdin: bool = False,
        output: IO[Any] | int = PIPE,
    ) -> "Child":
        transport, child = await asyncio.get_running_loop().subprocess_exec(
            cls,
            *argv,
            cwd=cwd,
            env=env,
            stdin=PIPE if stdin else DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
        child.transport = transport
        return child

    def process_exited(self) -> None:
        super().process_exited()
        self._exited.set()

    async def wait(self) -> int:
        await self._exited.wait()
        return self.transport.get_returncode() or 0

    async def stop(self) -> None:
        """End the whole process group: politely first, so that git can take its locks away."""
        try:
            if not self._exited.is_set():
                self._signal(signal.SIGTERM)
                with suppress(TimeoutError):
                    await asyncio.wait_for(self.wait(), GRACE_SECONDS)
        finally:
            self._signal(signal.SIGKILL)
        await self.wait()

    def _signal(self, number: int) -> None:
        with suppress(ProcessLookupError, PermissionError):  # The group is gone, or holds only zombies.
            os.killpg(self.transport.get_pid(), number)


@asynccontextmanager
async def swept(mark: str) -> AsyncIterator[None]:
    """No process with this mark comes from before the block or outlives it, even if we are killed.

    A shell waits for its input to close, which only our death does, and then runs this module. It bears the mark
    itself, so that our successor ends it before starting anything that it could take for ours.
    """
    await sweep(mark)
    watch = ("/bin/sh", "-c", 'read -r _; exec "$@"', "harmonic-sweeper", sys.executable, "-P", "-m", __name__)
    sweeper = await Child.start(watch, Path("/"), inherited_environment() | {MARK: mark}, stdin=True, output=DEVNULL)
    try:
        yield
    finally:
        await sweeper.stop()
        sweeper.transport.close()
        await sweep(mark)


async def sweep(mark: str) -> None:
    """End every process whose mark starts with this one."""
    await asyncio.to_thread(_sweep, mark)


def _sweep(mark: str) -> None:
    for number in (signal.SIGTERM, signal.SIGKILL, signal.SIGKILL):
        if not (found := [process for pid in psutil.pids() if (process := _marked(pid, mark))]):
            return
        for process in found:
            with suppress(psutil.Error):
                process.send_signal(number)
        psutil.wait_procs(found, timeout=0.3)


def _marked(pid: int, mark: str) -> psutil.Process | None:
    with suppress(psutil.Error):  # It ended meanwhile, or is another user's.
        process = psutil.Process(pid)
        if pid != os.getpid() and process.environ().get(MARK, "").startswith(mark):
            return process
    return None


if __name__ == "__main__":
    _sweep(os.environ[MARK])
