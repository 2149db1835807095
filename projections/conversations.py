"""Which Conversations each Workspace has."""

from typing import Any

from domain.conversations.events import ConversationStarted
from domain.conversations.state import CONVERSATION, Conversation
from domain.log import Log
from projections.projection import Database, Page, Projection, Slice, cursor, insert, page_size, rows

_SCHEMA = "CREATE TABLE conversations (id int PRIMARY KEY, workspace text NOT NULL);"


async def _fold(db: Database, page: Page) -> None:
    started = (entry.event for entry in page.entries if isinstance(entry.event, ConversationStarted))
    await insert(db, "conversations", [{"id": event.id, "workspace": event.workspace} for event in started])


async def newest(db: Database, log: Log, workspace: str | None, first: int, after: str | None) -> Slice[Conversation]:
    """Their streams are short, so a page of them is folded as it is read."""
    query = f"""SELECT id FROM conversations WHERE workspace = coalesce(%s, workspace)
        AND coalesce(id < %s::bigint, true) ORDER BY id DESC LIMIT {page_size(first) + 1}"""
    found: dict[str, Any] = {
        CONVERSATION.stream(id_): None for (id_,) in await rows(db, query, [workspace, cursor(after)])
    }
    for entry in await log.streams(list(found), log.head):
        found[entry.stream] = CONVERSATION.evolve(found[entry.stream], entry.event, entry.at)
    return Slice.of(((chat.id, chat) for chat in found.values() if chat), first)


PROJECTIONS = (Projection("conversations", version=1, schema=_SCHEMA, fold=_fold),)
