"""Wiring for audit."""

from ops.wiring.parts import Parts
from processes.audit import Audit


async def wire(parts: Parts) -> Audit:
    return Audit()
