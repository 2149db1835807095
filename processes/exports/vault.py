"""Setting and clearing Secrets, and keeping their values out of what leaves Harmonic."""

import asyncio
import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from adapters.redaction import Redactor
from adapters.secrets import Secrets
from domain.errors import NeedsOperatorError
from domain.exports.secrets import (
    SECRET,
    SecretCleared,
    SecretEvent,
    SecretSet,
    in_environment,
    valid_name,
    valid_value,
)
from domain.exports.settings import added_patterns
from domain.setup.scope import Scope
from processes.journal import Work
from processes.requests import Request

logger = logging.getLogger(__name__)


class Vault:
    """`key_files` hold the service's own credentials, and its `environment` those of agents. Agents can print both."""

    def __init__(self, secrets: Secrets, key_files: Sequence[Path], environment: Mapping[str, str]) -> None:
        self.secrets, self._key_files, self._inherited = secrets, key_files, list(in_environment(environment))

    async def set(self, request: Request, name: str, value: str, workspace: str | None = None) -> None:
        Scope(await request.journal.setup(), workspace)
        await self.secrets.set(valid_name(name), valid_value(value), workspace)
        await _record(request, SecretSet(name, workspace))

    async def clear(self, request: Request, name: str, workspace: str | None = None) -> bool:
        """Whether there was one."""
        Scope(await request.journal.setup(), workspace)
        if cleared := await self.secrets.clear(valid_name(name), workspace):
            await _record(request, SecretCleared(name, workspace))
        return cleared

    async def redactor(self, scope: Scope) -> Redactor:
        stored = await self.secrets.values()
        return await asyncio.to_thread(lambda: Redactor(added_patterns(scope), [*stored, *self._own_keys()]))

    async def for_the_log(self) -> Redactor:
        """For what an agent says on its way into an event, which can never be changed. Added patterns are left out,
        as agents read this text too. Secrets that cannot be read must not stop a Task."""
        try:
            stored = await self.secrets.values()
        except NeedsOperatorError as error:
            logger.warning("%s", error)
            stored = []
        return await asyncio.to_thread(lambda: Redactor(values=[*stored, *self._own_keys()]))

    def _own_keys(self) -> list[str]:
        in_files = [file.read_text(errors="replace").strip() for file in self._key_files if file.is_file()]
        return [*in_files, *self._inherited]


async def _record(request: Request, event: SecretEvent) -> None:
    key = f"{event.workspace or ''}/{event.name}"

    async def unit(work: Work) -> None:
        await work.record(SECRET, key, [event])

    # A request's own fingerprint is a digest of its arguments, against which a weak value could be guessed.
    await replace(request, fingerprint=f"{event.topic()} {key}").send(unit)
