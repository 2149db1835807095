"""Starting and stopping the service in the background."""

import os
import signal
import subprocess
import sys
import time
from collections.abc import Sequence

from domain.errors import HarmonicError, UnavailableError
from ops.data_dir import DataDir, Running

_STOP_SECONDS = 60


def start(data_dir: DataDir, options: Sequence[str] = (), database_url: str | None = None) -> Running:
    """Returns once it answers. If it is running already, that is the one returned.

    An empty `database_url` asks for the embedded Postgres, whatever the environment says.
    """
    if running := data_dir.running():
        return running
    new = not data_dir.path.exists()
    data_dir.create()
    # The URL goes by the environment because every user of the machine can read a command line.
    env = os.environ | ({"HARMONIC_DATABASE_URL": database_url} if database_url is not None else {})
    # -P keeps the working directory off sys.path: a user's repository may have its own `api` or `domain`.
    command = [sys.executable, "-P", "-m", "ops.cli.main", "serve", "--data-dir", str(data_dir.path), *options]
    with data_dir.log.open("ab") as log:
        written = log.tell()
        service = subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, cwd="/", env=env, start_new_session=True
        )
    while not (running := data_dir.running()):
        if service.poll() is not None and not data_dir.held:  # If it is held, another start got there first.
            said = data_dir.log.read_bytes()[written:].decode(errors="replace").strip().rpartition("\n")[2]
            if not said.startswith("harmonic: "):
                raise HarmonicError(f"The service stopped at once ({said or 'in silence'}). See {data_dir.log}.")
            if new:
                data_dir.discard_if_unused()
            raise HarmonicError(said.removeprefix("harmonic: "))
        time.sleep(0.02)
    return running


def stop(data_dir: DataDir) -> Running | None:
    """The service that was stopped, if one ran."""
    deadline = time.monotonic() + _STOP_SECONDS
    stopped = None
    while data_dir.held:
        if stopped is None and (stopped := data_dir.running()):
            os.kill(stopped.pid, signal.SIGTERM)
        if time.monotonic() > deadline:
            raise UnavailableError(f"Harmonic has not stopped after {_STOP_SECONDS} s. See {data_dir.log}.")
        time.sleep(0.02)
    return stopped
