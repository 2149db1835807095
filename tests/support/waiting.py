import os
import time

import psutil

PATIENCE = int(os.environ.get("TEST_PATIENCE_SECONDS", "60"))


def eventually(look, what="the condition", seconds=PATIENCE):
    """The first true value of `look()`."""
    deadline = time.monotonic() + seconds
    while not (value := look()):
        assert time.monotonic() < deadline, f"Timed out waiting for {what() if callable(what) else what}"
        time.sleep(0.03)
    return value


def alive(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
