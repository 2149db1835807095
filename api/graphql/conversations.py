"""GraphQL for Conversations and permission rules."""

from functools import partial
from typing import Annotated

import strawberry

from api.graphql.context import Connection, Info, Key, connection, request
from api.graphql.conversation_types import Conversation, PermissionDecision, PermissionRule, shown
from api.graphql.task import Task
from api.graphql.task_commands import changed
from domain.conversations import commands
from domain.conversations.state import CONVERSATION
from domain.setup.scope import Scope
from projections import conversations

_Seen = Annotated[str | None, strawberry.argument(description="Refuse, unless this is the request that waits.")]
_Instruction = Annotated[str | None, strawberry.argument(description="What to do. The history is added to it.")]


async def _loaded(info: Info, number: int) -> Conversation:
    return shown(info, await info.context.backend.journal.load(CONVERSATION, number))


@strawberry.type
class Query:
    @strawberry.field
    async def conversation(self, info: Info, id: int) -> Conversation:
        return await _loaded(info, id)

    @strawberry.field(description="Newest first.")
    async def conversations(
        self, info: Info, workspace: str | None = None, first: int = 50, after: str | None = None
    ) -> Connection[Conversation]:
        backend = info.context.backend
        Scope(await backend.journal.setup(), workspace)
        async with backend.views.read() as db:
            found = await conversations.newest(db, backend.log, workspace, first, after)
        return connection(found, after, partial(shown, info))

    @strawberry.field
    async def permission_rules(self, info: Info, workspace: str | None = None) -> list[PermissionRule]:
        return PermissionRule.all(await info.context.backend.journal.setup(), workspace)


@strawberry.type
class Mutation:
    @strawberry.mutation(description="Start a Conversation and, with `text`, its first turn.")
    async def start_conversation(
        self,
        info: Info,
        workspace: str,
        text: str | None = None,
        harness: str | None = None,
        model: str | None = None,
        title: str | None = None,
        idempotency_key: Key = None,
    ) -> Conversation:
        sent = request(info, idempotency_key)
        return await _loaded(
            info, await info.context.backend.conversations.start(sent, workspace, harness, model, title, text)
        )

    @strawberry.mutation(description="Start the next turn. It returns at once.")
    async def say_in_conversation(self, info: Info, id: int, text: str, idempotency_key: Key = None) -> Conversation:
        return await _loaded(
            info, await info.context.backend.conversations.say(request(info, idempotency_key), id, text)
        )

    @strawberry.mutation(description="Answer the permission request that the turn waits on.")
    async def answer_conversation(
        self, info: Info, id: int, decision: PermissionDecision, request_id: _Seen = None, idempotency_key: Key = None
    ) -> Conversation:
        await info.context.backend.conversations.answer(request(info, idempotency_key), id, decision.value, request_id)
        return await _loaded(info, id)

    @strawberry.mutation(description="Cut the running turn short, if there is one.")
    async def interrupt_conversation(self, info: Info, id: int, idempotency_key: Key = None) -> Conversation:
        await info.context.backend.conversations.decide(request(info, idempotency_key), id, commands.interrupt)
        return await _loaded(info, id)

    @strawberry.mutation(description="Stop its agent for good. It can still be read, and turned into a Task.")
    async def end_conversation(self, info: Info, id: int, idempotency_key: Key = None) -> Conversation:
        await info.context.backend.conversations.decide(request(info, idempotency_key), id, commands.end)
        return await _loaded(info, id)

    @strawberry.mutation(description="Write a Task, on the same Harness and Model, that is told the Conversation.")
    async def conversation_to_task(
        self,
        info: Info,
        id: int,
        prompt: _Instruction = None,
        title: str | None = None,
        draft: bool = False,
        idempotency_key: Key = None,
    ) -> Task:
        sent = request(info, idempotency_key)
        return await changed(
            info, await info.context.backend.conversations.to_task(sent, id, prompt, title, draft=draft)
        )

    @strawberry.mutation(description="Have agents ask again. Returns the Workspace's rules that remain.")
    async def revoke_permission_rule(
        self, info: Info, workspace: str, kind: str, idempotency_key: Key = None
    ) -> list[PermissionRule]:
        sent = request(info, idempotency_key)
        return PermissionRule.all(
            await info.context.backend.setup.decide(sent, commands.revoke_rule, workspace, kind), workspace
        )
