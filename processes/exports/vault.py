"""Setting and clearing Secrets, and keeping their values out of what leaves Harmonic."""

import asyncio
from dataclasses import replace

from adapters.redaction import Redactor
from adapters.secrets import Secrets
from domain.exports.secrets import SECRET, SecretCleared, SecretEvent, SecretSet, valid_name, valid_value
from domain.exports.settings import added_patterns
from domain.setup.scope import Scope
from processes.journal import Work
from processes.requests import Request


class Vault:
    def __init__(self, secrets: Secrets) -> None:
        self.secrets = secrets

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
        return await asyncio.to_thread(Redactor, added_patterns(scope), await self.secrets.values())


async def _record(request: Request, event: SecretEvent) -> None:
    key = f"{event.workspace or ''}/{event.name}"

    async def unit(work: Work) -> None:
        await work.record(SECRET, key, [event])

    # A request's own fingerprint is a digest of its arguments, against which a weak value could be guessed.
    await replace(request, fingerprint=f"{event.topic()} {key}").send(unit)
