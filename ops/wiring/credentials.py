"""Wiring for credentials."""

from adapters.verifiers import Verifiers
from ops.wiring.parts import Parts
from processes.credentials import Credentials


async def wire(parts: Parts) -> Credentials:
    credentials = Credentials(parts.journal, Verifiers(parts.durable))
    await credentials.open()
    return credentials
