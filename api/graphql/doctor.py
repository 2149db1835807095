"""Whether the service's machine has what work needs."""

import strawberry

from api.graphql.context import Info
from domain.setup.scope import Scope
from domain.setup.settings import HARNESS


@strawberry.type
class Finding:
    subject: str = strawberry.field(description="git, or a Harness's name.")
    status: str = strawberry.field(description="ok, absent, unsure or broken. Only broken is sure to stop work.")
    detail: str
    fix: str | None
    installed: bool | None
    signed_in: bool | None = strawberry.field(description="Null where the Harness does not say how to tell.")


@strawberry.type
class Query:
    @strawberry.field(description="Which agents are installed and signed in, and how to fix the rest. None is started.")
    async def doctor(self, info: Info) -> list[Finding]:
        backend = info.context.backend
        scope = Scope(await backend.journal.setup())
        return [Finding(**vars(found)) for found in await backend.doctor.examine(scope.harnesses, scope[HARNESS])]
