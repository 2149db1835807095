"""Wiring for exports."""

from ops.wiring.parts import Parts
from processes.exports.commands import Exports


async def wire(parts: Parts) -> Exports:
    return Exports()
