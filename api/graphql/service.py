"""The service itself."""

import strawberry

from api.graphql.context import Info, Key, Position, request


@strawberry.type(description="A part of the service that runs all the time.")
class Process:
    name: str
    position: Position | None = strawberry.field(description="How far it has followed the log, if it does.")
    error: str | None = strawberry.field(description="Why it last failed, until it has run for a while again.")


@strawberry.type
class Query:
    @strawberry.field
    def processes(self, info: Info) -> list[Process]:
        backend = info.context.backend
        found = []
        for health in backend.supervisor.health.values():
            position = backend.views.position if health.name == "views" else health.position
            found.append(
                Process(name=health.name, position=None if position is None else Position(position), error=health.error)
            )
        return found


@strawberry.type
class Mutation:
    @strawberry.mutation(description="Drop every projection and fold it again. Returns the number of events.")
    async def rebuild(self, info: Info, idempotency_key: Key = None) -> int:
        request(info, idempotency_key)
        return await info.context.backend.views.rebuild()

    @strawberry.mutation(description="A link that signs one browser in, once, within two minutes.")
    def create_sign_in_link(self, info: Info) -> str:
        request(info, None)
        return f"{info.context.base_url}/sign-in?code={info.context.access.new_link_code()}"
