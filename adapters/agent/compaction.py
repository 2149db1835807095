"""Putting a summary in place of the older part of a history."""

from collections.abc import Sequence

from adapters.agent.model import Model
from adapters.models.request import Request
from domain.agent.dialects import DIALECTS
from domain.agent.messages import Message, answered
from domain.agent.speech import without_thoughts
from domain.errors import RefusedError

_BRIEF = (
    "You keep the notes of a coding agent whose memory is full. Merge the notes so far and the next part of its "
    "record into new, short notes: what the user wants and has ruled out, what was found, which files were changed, "
    "what passed or failed, and what is left to do. Keep paths, names and numbers exact. Answer with the notes alone."
)
HEADING = "Notes on the earlier part of this conversation, which no longer fits:"


async def compacted(
    history: Sequence[Message], kept: int, asked: Message | None, room: int, by: Model
) -> list[Message]:
    """What comes before `kept` becomes at most `room` tokens. `asked`, the request in hand, stays as it is."""
    older = [message for message in answered(history[:kept]) if message is not asked]
    if not older:
        return list(history)
    record = "\n\n".join(f"[{one.role}] {one.text}" for one in DIALECTS["call"].as_text(older))
    room, notes = min(room, by.window.reply, by.window.tokens // 5), "None yet."
    while record:  # In parts, as the writer's window may be no larger than the one that overflowed.
        free = by.window.tokens - room - by.window.size((_BRIEF, notes))
        size = min(len(record), max(200, free * 3))
        while size > 200 and by.window.size(record[:size]) > free * 0.9:
            size = size * 4 // 5
        part, record = record[:size], record[size:]
        reply = await by.ask(Request(_BRIEF, [Message("user", f"Notes so far:\n{notes}\n\nRecord:\n{part}")], room))
        if not (notes := without_thoughts(reply.text).strip()):
            raise RefusedError(f"{by.label} wrote no summary, so the history is as it was. Set compaction.model.")
    request = [message for message in history[:kept] if message is asked]
    return [Message("user", f"{HEADING}\n{notes}"), *request, *history[kept:]]
