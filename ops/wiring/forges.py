"""Wiring for forges."""

from ops.wiring.parts import Parts
from processes.forges.commands import Forges


async def wire(parts: Parts) -> Forges:
    return Forges()
