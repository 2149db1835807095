"""Wiring for Conversations."""

from ops.wiring.parts import Parts
from processes.conversations.commands import Conversations


async def wire(parts: Parts) -> Conversations:
    return Conversations()
