"""Wiring for credentials."""

from ops.wiring.parts import Parts
from processes.credentials import Credentials


async def wire(parts: Parts) -> Credentials:
    return Credentials()
