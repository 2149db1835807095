"""Wiring for Conversations."""

from domain.conversations.state import CONVERSATION
from ops.wiring.parts import Parts
from processes.conversations.commands import Conversations
from processes.conversations.job import ConversationJob


async def wire(parts: Parts) -> Conversations:
    parts.journal.taken[CONVERSATION.kind] = lambda: parts.surroundings.archive.highest(CONVERSATION.kind)
    parts.journal.register(ConversationJob(parts.journal, parts.surroundings).job)
    return Conversations(parts.surroundings)
