"""Each test here runs again in a process of its own: with no network but loopback, no variables, and a new HOME."""

import subprocess
import sys

import pytest

from tests.support.real_agents import ROOT, SEALED, TOOLS, bare_environment, is_sealed
from tests.support.waiting import PATIENCE


@pytest.hookimpl(tryfirst=True)
def pytest_pyfunc_call(pyfuncitem):
    if is_sealed():
        return None
    name, scratch = pyfuncitem.funcargs["name"], pyfuncitem.funcargs["tmp_path"]
    if not (TOOLS / name / "installed").exists():
        pytest.skip(f"{name} is not installed; run .ci/install-agents")
    env = bare_environment(name, scratch) | {"TEST_PATIENCE_SECONDS": str(max(PATIENCE, 60))}
    if (probe := subprocess.run(["env", *SEALED, "true"], env=env, capture_output=True, text=True)).returncode:
        pytest.skip(f"this machine gives no network namespace: {probe.stderr.strip()}")
    options = ["-q", "--tb=short", "-p", "no:cacheprovider", f"--basetemp={scratch}/t"]
    command = [*SEALED, sys.executable, "-m", "pytest", *options, pyfuncitem.nodeid]
    done = subprocess.run(command, cwd=ROOT, env=env, capture_output=True, text=True)
    if done.returncode or "1 passed" not in done.stdout:
        pytest.fail(done.stdout + done.stderr, pytrace=False)
    return True
