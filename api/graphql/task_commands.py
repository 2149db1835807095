"""Changing Tasks."""

from typing import Any

import strawberry

from api.graphql.context import Info, Json, Key, request
from api.graphql.setup import convert
from api.graphql.task import Isolation, Priority, Task
from domain.setup.settings import BASE_BRANCH, HARNESS, ISOLATION, MODEL, PRIORITY
from domain.tasks import commands
from domain.tasks.commands import Draft
from domain.tasks.fold import TASK


@strawberry.input
class _Written:
    title: str | None = strawberry.field(default=None, description="Unless given, the prompt's first line.")
    harness: str | None = None
    model: str | None = None
    isolation: Isolation | None = None
    priority: Priority | None = None
    base_branch: str | None = None
    settings: Json | None = strawberry.field(default=None, description="Other settings to pin, by key.")
    blockers: list[int] | None = strawberry.field(default=None, description="Tasks that must be done first.")

    def written(self, prompt: str | None, reset: list[str]) -> Draft:
        named: dict[str, Any] = {
            HARNESS.key: self.harness,
            MODEL.key: self.model,
            ISOLATION.key: self.isolation,
            PRIORITY.key: self.priority,
            BASE_BRANCH.key: self.base_branch,
        }
        pins = convert("list of settings", self.settings or {}, dict) | {
            k: v for k, v in named.items() if v is not None
        }
        blockers = None if self.blockers is None else tuple(self.blockers)
        return Draft(prompt=prompt, title=self.title, pins=pins, reset=tuple(reset), blockers=blockers)


@strawberry.input
class CreateTaskInput(_Written):
    workspace: str
    prompt: str
    draft: bool = False


@strawberry.input(description="What is left out stays as it is.")
class EditTaskInput(_Written):
    prompt: str | None = None
    reset: list[str] | None = strawberry.field(default=None, description="Keys of settings to inherit again.")


async def changed(info: Info, task_id: int) -> Task:
    journal = info.context.backend.journal
    return Task.of(await journal.load(TASK, task_id), await journal.setup())


@strawberry.type
class Mutation:
    @strawberry.mutation
    async def create_task(self, info: Info, input: CreateTaskInput, idempotency_key: Key = None) -> Task:
        sent, written = request(info, idempotency_key), input.written(input.prompt, [])
        return await changed(
            info, await info.context.backend.tasks.create(sent, input.workspace, written, draft=input.draft)
        )

    @strawberry.mutation(description="Change a Task that is not running.")
    async def edit_task(self, info: Info, id: int, input: EditTaskInput, idempotency_key: Key = None) -> Task:
        written = input.written(input.prompt, input.reset or [])
        return await changed(info, await info.context.backend.tasks.edit(request(info, idempotency_key), id, written))

    @strawberry.mutation(description="Make a draft ready.")
    async def queue_task(self, info: Info, id: int, idempotency_key: Key = None) -> Task:
        sent = request(info, idempotency_key)
        return await changed(info, await info.context.backend.tasks.decide(sent, id, commands.queue))

    @strawberry.mutation(description="Start a Task with the next free slot, even if automatic running is off.")
    async def run_task(self, info: Info, id: int, idempotency_key: Key = None) -> Task:
        return await changed(info, await info.context.backend.tasks.run(request(info, idempotency_key), id))

    @strawberry.mutation(description="Queue an escalated or cancelled Task again, with a fresh budget of Attempts.")
    async def retry_task(self, info: Info, id: int, guidance: str | None = None, idempotency_key: Key = None) -> Task:
        sent = request(info, idempotency_key)
        return await changed(info, await info.context.backend.tasks.decide(sent, id, commands.retry, guidance))

    @strawberry.mutation(description="Stop a Task. Work that was not merged stays under a ref.")
    async def cancel_task(self, info: Info, id: int, idempotency_key: Key = None) -> Task:
        sent = request(info, idempotency_key)
        return await changed(info, await info.context.backend.tasks.decide(sent, id, commands.cancel))

    @strawberry.mutation(description="Cancel a Task if need be, and hide it. Its events and its Archive stay.")
    async def delete_task(self, info: Info, id: int, idempotency_key: Key = None) -> Task:
        sent = request(info, idempotency_key)
        return await changed(info, await info.context.backend.tasks.decide(sent, id, commands.delete))
