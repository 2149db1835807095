"""Wiring for doctor."""

from ops.wiring.parts import Parts
from processes.doctor import Doctor


async def wire(parts: Parts) -> Doctor:
    return Doctor()
