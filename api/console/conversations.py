"""The list of Conversations, and one Conversation."""

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from api.backend import Backend
from api.console.render import page, render, workspace_of
from api.graphql.conversation_types import PermissionRequest, PermissionRule
from api.graphql.costs import Cost
from domain.conversations.state import CONVERSATION
from domain.setup.scope import Scope
from projections import conversations

_PAGE = 30


def routes(backend: Backend) -> list[Route]:
    return [page(backend, "/conversations", _list), page(backend, "/conversations/{number:int}", _one)]


async def _list(backend: Backend, request: Request) -> Response:
    setup, workspace = await backend.journal.setup(), workspace_of(request)
    async with backend.views.read() as db:
        chats = await conversations.newest(db, backend.log, workspace, _PAGE, request.query_params.get("after"))
    return await render(
        backend,
        request,
        "conversations.html",
        chats=chats,
        costs={chat.id: Cost.of(chat.spending, setup) for _, chat in chats.edges},
        harnesses=[name for name, harness in Scope(setup).harnesses.items() if backend.setup.installed(harness)],
        rules=PermissionRule.all(setup, workspace),
    )


async def _one(backend: Backend, request: Request) -> Response:
    chat = await backend.journal.load(CONVERSATION, request.path_params["number"])
    setup, folder = await backend.journal.setup(), backend.archive.of_conversation(chat.workspace, chat.id)
    return await render(
        backend,
        request,
        "conversation.html",
        chat=chat,
        workspace=chat.workspace,
        path=setup.workspace(chat.workspace).path,
        cost=Cost.of(chat.spending, setup),
        asked=PermissionRequest.of(chat.pending, folder) if chat.pending else None,
        turns=[(f"Turn {turn.number}", turn.transcript) for turn in chat.turns],
        rules=PermissionRule.all(setup, chat.workspace),
    )
