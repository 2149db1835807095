"""The Code Repository, and its pull requests."""

import strawberry

from api.graphql.context import Info, Key, request
from api.graphql.task import Task
from api.graphql.task_commands import changed
from domain.forges.address import NAMES
from domain.setup.scope import Scope


@strawberry.type(description="The forge that hosts a Workspace's code.")
class CodeRepository:
    detected: str | None = strawberry.field(description="What origin's address tells: github, gitlab or forgejo.")
    kind: str | None = strawberry.field(description="The setting forge.kind, or else what was detected.")
    name: str | None = strawberry.field(description="The same, as people write it.")
    url: str | None
    token_secret: str | None = strawberry.field(description="The Secret that a Forgejo is signed in to with.")
    offers_secret: bool = strawberry.field(description="Whether that Secret is its own, and not the tracker's.")
    problem: str | None = strawberry.field(description="What keeps the base from being in step with origin.")


@strawberry.type
class Query:
    @strawberry.field(description="This asks nothing of the network.")
    async def code_repository(self, info: Info, workspace: str) -> CodeRepository:
        backend = info.context.backend
        scope = Scope(await backend.journal.setup(), workspace)
        found = await backend.forges.hosting(scope)
        return CodeRepository(
            detected=found.detected,
            kind=found.kind,
            name=NAMES[found.kind] if found.kind else None,
            url=found.address.url if found.address else None,
            token_secret=found.secret if found.kind == "forgejo" else None,
            offers_secret=found.kind == "forgejo" and not found.secret_of_tracker,
            problem=" ".join(await backend.forges.problems(scope)) or None,
        )


@strawberry.type
class Mutation:
    @strawberry.mutation(description="Check that the Code Repository can be reached. It changes nothing.")
    async def verify_repository(self, info: Info, workspace: str, idempotency_key: Key = None) -> str:
        journal = request(info, idempotency_key).journal
        return await info.context.backend.forges.verify(Scope(await journal.setup(), workspace))

    @strawberry.mutation(description="Have the forge merge a Task's pull request.")
    async def merge_pull_request(self, info: Info, id: int, idempotency_key: Key = None) -> Task:
        return await changed(info, await info.context.backend.forges.merge(request(info, idempotency_key), id))
