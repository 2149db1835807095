import asyncio
from contextlib import AsyncExitStack

import pytest

from ops.data_dir import DataDir
from ops.wiring.stores import held_database
from tests.support.tampering import Record


@pytest.fixture(scope="package")
def conninfo(scratch_home, tmp_path_factory):
    with asyncio.Runner() as runner:
        stack, data_dir = AsyncExitStack(), DataDir(tmp_path_factory.mktemp("audit") / "data")
        yield runner.run(stack.enter_async_context(held_database(data_dir, None)))
        runner.run(stack.aclose())


@pytest.fixture
def record(conninfo, tmp_path):
    """Twelve events, in commits of several sizes."""
    made = Record(conninfo, tmp_path / "data")
    made.clear()
    made.change_settings(1, 2, 4, 1, 3, 1)
    return made
