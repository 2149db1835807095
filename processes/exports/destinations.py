"""The places that Exports go to, as a Workspace's settings describe them."""

import asyncio
from collections.abc import Callable
from concurrent.futures import Executor
from pathlib import Path
from typing import Protocol

from adapters.exports.directory import Directory
from adapters.secrets import Secrets
from domain.errors import NeedsOperatorError
from domain.exports import settings
from domain.exports.export import Bundle, Destination
from domain.setup.scope import Scope


class Place(Protocol):
    def put(self, folder: str, source: Path, bundle: Bundle) -> str: ...

    def probe(self, folder: str) -> str: ...


class Destinations:
    """Each kind has threads of its own, so a store that hangs holds up nothing else."""

    def __init__(self, secrets: Secrets, threads: dict[Destination, Executor]) -> None:
        self._secrets, self._threads = secrets, threads

    async def use(
        self, destination: Destination, scope: Scope, workspace: str | None, act: Callable[[Place], str]
    ) -> str:
        keys = await self._keys(workspace) if destination == "s3" else []
        return await asyncio.get_running_loop().run_in_executor(
            self._threads[destination], lambda: act(_bucket(scope, *keys) if keys else _directory(scope))
        )

    async def _keys(self, workspace: str | None) -> list[str | None]:
        """Both from one level: half of a Workspace's pair never goes with half of the global one."""
        names = (settings.S3_KEY_ID, settings.S3_SECRET_KEY)
        own = [await self._secrets.get(name, workspace, inherit=False) for name in names]
        return own if any(own) or workspace is None else await self._keys(None)


def _directory(scope: Scope) -> Place:
    if not (path := scope[settings.DIRECTORY_PATH]):
        raise NeedsOperatorError(f"The directory Destination has no path. Set {settings.DIRECTORY_PATH.key}.")
    return Directory(path)


def _bucket(scope: Scope, key_id: str | None, secret_key: str | None) -> Place:
    from adapters.exports.s3 import Bucket  # minio takes 0.4 s to import.

    return Bucket(scope, key_id, secret_key)
