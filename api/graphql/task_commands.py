"""Changing Tasks."""

from collections.abc import Callable
from typing import Any, Concatenate

import strawberry
from msgspec.structs import replace

from api.graphql.context import Info, Json, Key, request
from api.graphql.setup import convert
from api.graphql.task import Isolation, Priority, Task
from domain.log import Events
from domain.setup.settings import BASE_BRANCH, BEST_OF, HARNESS, ISOLATION, MODEL, PRIORITY
from domain.tasks import commands, state
from domain.tasks.commands import Draft
from domain.tasks.fold import TASK
from processes.journal import P


@strawberry.input
class PairInput:
    harness: str
    model: str | None = None


@strawberry.input
class _Written:
    title: str | None = strawberry.field(default=None, description="Unless given, the prompt's first line.")
    harness: str | None = None
    model: str | None = None
    isolation: Isolation | None = None
    priority: Priority | None = None
    base_branch: str | None = None
    best_of: list[PairInput] | None = strawberry.field(default=None, description="Run on each of these, side by side.")
    settings: Json | None = strawberry.field(default=None, description="Other settings to pin, by key.")
    blockers: list[int] | None = strawberry.field(default=None, description="Tasks that must be done first.")

    def written(self, prompt: str | None, reset: list[str]) -> Draft:
        named: dict[str, Any] = {
            HARNESS.key: self.harness,
            MODEL.key: self.model,
            ISOLATION.key: self.isolation,
            PRIORITY.key: self.priority,
            BASE_BRANCH.key: self.base_branch,
            BEST_OF.key: self.best_of and [vars(pair) for pair in self.best_of],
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
    epic: int | None = strawberry.field(default=None, description="The Epic that it is a Member of.")


@strawberry.input(description="What is left out stays as it is.")
class EditTaskInput(_Written):
    prompt: str | None = None
    reset: list[str] | None = strawberry.field(default=None, description="Keys of settings to inherit again.")


async def changed(info: Info, task_id: int) -> Task:
    journal = info.context.backend.journal
    return Task.of(await journal.load(TASK, task_id), await journal.setup())


async def decide(
    info: Info,
    key: str | None,
    task_id: int,
    rule: Callable[Concatenate[state.Task, P], Events],
    *a: P.args,
    **k: P.kwargs,
) -> Task:
    return await changed(info, await info.context.backend.tasks.decide(request(info, key), task_id, rule, *a, **k))


@strawberry.type
class Mutation:
    @strawberry.mutation
    async def create_task(self, info: Info, input: CreateTaskInput, idempotency_key: Key = None) -> Task:
        sent, written = request(info, idempotency_key), replace(input.written(input.prompt, []), epic=input.epic)
        return await changed(
            info, await info.context.backend.tasks.create(sent, input.workspace, written, draft=input.draft)
        )

    @strawberry.mutation(description="Change a Task that is not running.")
    async def edit_task(self, info: Info, id: int, input: EditTaskInput, idempotency_key: Key = None) -> Task:
        written = input.written(input.prompt, input.reset or [])
        return await changed(info, await info.context.backend.tasks.edit(request(info, idempotency_key), id, written))

    @strawberry.mutation(description="Make a draft ready.")
    async def queue_task(self, info: Info, id: int, idempotency_key: Key = None) -> Task:
        return await decide(info, idempotency_key, id, commands.queue)

    @strawberry.mutation(description="Start a Task with the next free slot, even if automatic running is off.")
    async def run_task(self, info: Info, id: int, idempotency_key: Key = None) -> Task:
        return await changed(info, await info.context.backend.tasks.run(request(info, idempotency_key), id))

    @strawberry.mutation(
        description="Queue a stopped Task again, with a fresh budget of Attempts. `now` skips the queue, and "
        "`keepSession` goes on in the last Session even if it has gone cold."
    )
    async def retry_task(
        self,
        info: Info,
        id: int,
        guidance: str | None = None,
        harness: str | None = None,
        model: str | None = None,
        now: bool = False,
        keep_session: bool = False,
        idempotency_key: Key = None,
    ) -> Task:
        # A Model that was pinned for the old Harness means nothing to a new one.
        route = _Written(harness=harness, model=model).written(None, [MODEL.key] if harness else [])
        sent, tasks = request(info, idempotency_key), info.context.backend.tasks
        await info.context.backend.mirror.catch_up_on(id)
        return await changed(info, await tasks.retry(sent, id, route, guidance, now=now, keep_session=keep_session))

    @strawberry.mutation(description="Stop a Task. Work that was not merged stays under a ref.")
    async def cancel_task(self, info: Info, id: int, idempotency_key: Key = None) -> Task:
        return await decide(info, idempotency_key, id, commands.cancel)

    @strawberry.mutation(description="Cancel a Task if need be, and hide it. Its events and its Archive stay.")
    async def delete_task(self, info: Info, id: int, idempotency_key: Key = None) -> Task:
        return await decide(info, idempotency_key, id, commands.delete)
