"""Epics, Routing Labels, and polling the tracker."""

from datetime import datetime

import strawberry

from api.graphql.context import Connection, Info, Key, connection, request
from api.graphql.settings import Setting
from api.graphql.setup import convert
from api.graphql.task import Task
from api.graphql.task_commands import changed
from domain.errors import UnavailableError
from domain.setup import commands as setup_commands
from domain.setup.scope import Scope
from domain.setup.settings import BASE_BRANCH, ROUTES, Route
from domain.tasks.commands import Draft
from domain.trackers.polling import POLLING
from projections import tasks, tickets
from projections.projection import Slice, cursor, page_size


@strawberry.type(description="How the polling of a Workspace's tracker goes.")
class Polling:
    last_polled_at: datetime | None = strawberry.field(description="Since the service started.")
    problem: str | None = strawberry.field(description="Why the last poll failed.")


async def _polling(info: Info, workspace: str) -> Polling:
    backend = info.context.backend
    (await backend.journal.setup()).workspace(workspace)
    state = await backend.journal.load(POLLING, workspace)
    return Polling(last_polled_at=backend.mirror.last_polled.get(workspace), problem=state.problem)


@strawberry.type
class Query:
    @strawberry.field(description="Newest first. An Epic has a Task's id, fields and actions, and its `epic` is set.")
    async def epics(
        self, info: Info, workspace: str | None = None, first: int = 100, after: str | None = None
    ) -> Connection[Task]:
        backend = info.context.backend
        async with backend.views.read() as db:
            setup = Scope(await backend.journal.setup(), workspace).setup
            ids = await tickets.epics(db, workspace, cursor(after), page_size(first) + 1)
            found = await tasks.by_id(db, ids)
        return connection(Slice.of(((id_, found[id_]) for id_ in ids), first), after, lambda task: Task.of(task, setup))

    @strawberry.field
    async def polling(self, info: Info, workspace: str) -> Polling:
        return await _polling(info, workspace)


@strawberry.type
class Mutation:
    @strawberry.mutation(description="Group Tasks that are to be verified and merged together.")
    async def create_epic(
        self,
        info: Info,
        workspace: str,
        title: str,
        description: str = "",
        members: list[int] | None = None,
        base_branch: str | None = None,
        idempotency_key: Key = None,
    ) -> Task:
        written = Draft(
            prompt=f"{title}\n\n{description}".strip(), pins={BASE_BRANCH.key: base_branch} if base_branch else {}
        )
        sent = request(info, idempotency_key)
        return await changed(
            info, await info.context.backend.tasks.create_epic(sent, workspace, written, members or [])
        )

    @strawberry.mutation(description="Make a Task that has not begun a Member of an Epic or, with none, of no Epic.")
    async def join_epic(self, info: Info, id: int, epic: int | None = None, idempotency_key: Key = None) -> Task:
        return await changed(info, await info.context.backend.tasks.join(request(info, idempotency_key), id, epic))

    @strawberry.mutation(description="Merge what is new on the base into an Epic's branch. Starting a Member does too.")
    async def refresh_epic(self, info: Info, id: int, idempotency_key: Key = None) -> Task:
        return await changed(info, await info.context.backend.tasks.refresh(request(info, idempotency_key), id))

    @strawberry.mutation(description="Poll a Workspace's tracker now. A poll that fails is an error.")
    async def poll_tracker(self, info: Info, workspace: str, idempotency_key: Key = None) -> Polling:
        request(info, idempotency_key)
        if problem := await info.context.backend.mirror.poll(workspace):
            raise UnavailableError(problem)
        return await _polling(info, workspace)

    @strawberry.mutation(description="Add a Routing Label at the end, or replace the one of that name.")
    async def add_route(
        self,
        info: Info,
        label: str,
        harness: str,
        model: str | None = None,
        workspace: str | None = None,
        idempotency_key: Key = None,
    ) -> Setting:
        row, sent = (
            convert("route", {"name": label, "harness": harness, "model": model}, Route),
            request(info, idempotency_key),
        )
        setup = await info.context.backend.setup.decide(sent, setup_commands.put_row, workspace, ROUTES, row)
        return Setting.of(Scope(setup, workspace), ROUTES)

    @strawberry.mutation(description="Remove a Routing Label. On a Workspace, a global one is turned off.")
    async def remove_route(
        self, info: Info, label: str, workspace: str | None = None, idempotency_key: Key = None
    ) -> Setting:
        sent = request(info, idempotency_key)
        setup = await info.context.backend.setup.decide(sent, setup_commands.remove_row, workspace, ROUTES, label)
        return Setting.of(Scope(setup, workspace), ROUTES)

    @strawberry.mutation(description="Put these Routing Labels first, in this order.")
    async def order_routes(
        self, info: Info, labels: list[str], workspace: str | None = None, idempotency_key: Key = None
    ) -> Setting:
        sent = request(info, idempotency_key)
        setup = await info.context.backend.setup.decide(sent, setup_commands.order_rows, workspace, ROUTES, labels)
        return Setting.of(Scope(setup, workspace), ROUTES)
