"""Exports, Archives, Secrets and Scheduled Jobs."""

from datetime import datetime

import strawberry

from api.graphql.context import Connection, Info, Key, connection, request
from api.graphql.export_types import Archive, DestinationKind, DestinationTest, Export, RedactionPattern
from domain.errors import NeedsOperatorError, NotFoundError, unknown
from domain.exports import export
from domain.exports.patterns import BASELINE
from domain.exports.settings import added_patterns
from domain.setup.scope import Scope
from domain.tasks.fold import TASK
from projections import archives, exports


@strawberry.type(description="A stored credential. Its value can be replaced or cleared, and never read.")
class Secret:
    name: str
    workspace: str | None = strawberry.field(description="Null for a global one.")
    set_at: datetime


@strawberry.type
class ScheduledJob:
    name: str
    title: str
    cron: str = strawberry.field(description="When it runs, in UTC.")
    running: bool
    next_run: datetime
    last_run: datetime | None
    last_ok: bool | None
    last_result: str | None


async def _scope(info: Info, workspace: str | None) -> Scope:
    return Scope(await info.context.backend.journal.setup(), workspace)


async def _secrets(info: Info, workspace: str | None) -> list[Secret]:
    await _scope(info, workspace)
    stored = await info.context.backend.exports.vault.secrets.stored()
    return [Secret(**vars(secret)) for secret in stored if secret.workspace in (None, workspace)]


@strawberry.type
class Query:
    @strawberry.field(description="A Task's Exports, newest first. `GET /tasks/ID/export` downloads a new one.")
    async def exports(self, info: Info, task_id: int, first: int = 50, after: str | None = None) -> Connection[Export]:
        await info.context.backend.journal.load(TASK, task_id)
        async with info.context.backend.views.read() as db:
            return connection(await exports.of(db, task_id, first, after), after, Export.of)

    @strawberry.field(description="The Destinations that are on.")
    async def destinations(self, info: Info, workspace: str | None = None) -> list[DestinationKind]:
        return [DestinationKind(kind) for kind in export.destinations(await _scope(info, workspace))]

    @strawberry.field(description="The baseline, then the added patterns that run here.")
    async def redaction_patterns(self, info: Info, workspace: str | None = None) -> list[RedactionPattern]:
        added = added_patterns(await _scope(info, workspace))
        return [
            *(RedactionPattern(id=name, regex=regex, baseline=True) for name, regex in BASELINE.items()),
            *(RedactionPattern(id=pattern.id, regex=pattern.regex, baseline=False) for pattern in added),
        ]

    @strawberry.field
    async def archive(self, info: Info, task_id: int) -> Archive:
        async with info.context.backend.views.read() as db:
            if row := await archives.of(db, task_id):
                return Archive(**vars(row))
        raise NotFoundError(f"There is no Task {task_id}. Check the number.")

    @strawberry.field(description="Every Task's Archive, newest first. Those of deleted Tasks too.")
    async def archives(
        self, info: Info, workspace: str | None = None, first: int = 100, after: str | None = None
    ) -> Connection[Archive]:
        await _scope(info, workspace)
        async with info.context.backend.views.read() as db:
            found = await archives.listed(db, workspace, first, after)
        return connection(found, after, lambda row: Archive(**vars(row)))

    @strawberry.field(description="The global Secrets, then the Workspace's own.")
    async def secrets(self, info: Info, workspace: str | None = None) -> list[Secret]:
        return await _secrets(info, workspace)

    @strawberry.field
    async def scheduled_jobs(self, info: Info) -> list[ScheduledJob]:
        standings = await info.context.backend.exports.schedule.standings()
        return [ScheduledJob(**vars(standing)) for standing in standings.values()]


@strawberry.type
class Mutation:
    @strawberry.mutation(
        description="Build a new Export for every Destination that is on. With `wait`, answer once each was tried."
    )
    async def export_again(self, info: Info, task_id: int, wait: bool = False, idempotency_key: Key = None) -> Export:
        return Export.of(await info.context.backend.exports.again(request(info, idempotency_key), task_id, wait))

    @strawberry.mutation(description="Write a probe to a Destination as it is saved, and remove it.")
    async def test_destination(
        self, info: Info, destination: DestinationKind, workspace: str | None = None, idempotency_key: Key = None
    ) -> DestinationTest:
        request(info, idempotency_key)
        scope = await _scope(info, workspace)
        try:
            message = await info.context.backend.exports.test(destination.value, scope, workspace)
        except NeedsOperatorError as error:
            return DestinationTest(ok=False, message=str(error))
        return DestinationTest(ok=True, message=message)

    @strawberry.mutation(description="Set a Secret, or replace its value. Returns what `secrets` now would.")
    async def set_secret(
        self, info: Info, name: str, value: str, workspace: str | None = None, idempotency_key: Key = None
    ) -> list[Secret]:
        await info.context.backend.exports.vault.set(request(info, idempotency_key), name, value, workspace)
        return await _secrets(info, workspace)

    @strawberry.mutation(description="Destroy a Secret's value. Returns what `secrets` now would.")
    async def clear_secret(
        self, info: Info, name: str, workspace: str | None = None, idempotency_key: Key = None
    ) -> list[Secret]:
        cleared = await info.context.backend.exports.vault.clear(request(info, idempotency_key), name, workspace)
        left = await _secrets(info, workspace)
        if not cleared and idempotency_key is None:  # With a key, this may be the same request again.
            own = [secret.name for secret in left if secret.workspace == workspace]
            noun = f"Secret of {workspace} called" if workspace else "global Secret"
            raise unknown(noun, name, own, "`harmonic secret list` shows where each is set.")
        return left

    @strawberry.mutation(description="Run a Scheduled Job now, and answer when it has run.")
    async def run_scheduled_job(self, info: Info, name: str, idempotency_key: Key = None) -> ScheduledJob:
        request(info, idempotency_key)
        return ScheduledJob(**vars(await info.context.backend.exports.schedule.run(name)))
