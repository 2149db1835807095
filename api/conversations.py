"""A Conversation's routes: its Archive files and transcripts, and its pages."""

from functools import partial

from starlette.routing import BaseRoute

from api.backend import Backend
from api.console import conversations as pages
from api.files import Found, archive_routes
from domain.conversations.state import CONVERSATION, Conversation


def routes(backend: Backend) -> list[BaseRoute]:
    async def locate(number: int, name: str) -> Found:
        chat = await backend.journal.load(CONVERSATION, number)
        folder = backend.archive.of_conversation(chat.workspace, chat.id)
        complete = partial(backend.journal.until, CONVERSATION, number, lambda now: not _being_written(now, name))
        return Found(f"Conversation {number}", folder, _being_written(chat, name), complete)

    return [*archive_routes("/conversations", locate), *pages.routes(backend)]


def _being_written(chat: Conversation, name: str) -> bool:
    return chat.open_turn is not None and name == chat.open_turn.transcript
