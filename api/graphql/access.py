"""API keys and the password."""

from datetime import datetime

import strawberry

from api.graphql.context import Info, Key, request


@strawberry.type(description="A key for a program. The log records what it does as `key:NAME`.")
class ApiKey:
    name: str
    read_only: bool
    created_at: datetime


@strawberry.type
class AddedKey:
    name: str
    read_only: bool
    secret: str | None = strawberry.field(description="The bearer token. Null when a request is sent again.")


def _keys(info: Info) -> list[ApiKey]:
    keys = info.context.backend.credentials.granted.keys.values()
    return [ApiKey(name=key.name, read_only=key.read_only, created_at=key.created_at) for key in keys]


@strawberry.type
class Query:
    @strawberry.field
    def keys(self, info: Info) -> list[ApiKey]:
        return _keys(info)

    @strawberry.field
    def has_password(self, info: Info) -> bool:
        return info.context.backend.credentials.has_password


@strawberry.type
class Mutation:
    @strawberry.mutation(description="Make an API key. It is shown this once.")
    async def add_key(self, info: Info, name: str, read_only: bool = False, idempotency_key: Key = None) -> AddedKey:
        sent = request(info, idempotency_key)
        secret = await info.context.backend.credentials.add_key(sent, name, read_only=read_only)
        return AddedKey(name=name, read_only=read_only, secret=secret)

    @strawberry.mutation(description="Shut a key out at once, and end its open streams. Returns the keys that remain.")
    async def revoke_key(self, info: Info, name: str, idempotency_key: Key = None) -> list[ApiKey]:
        await info.context.backend.credentials.revoke_key(request(info, idempotency_key), name)
        return _keys(info)

    @strawberry.mutation(description="Set the password, and sign every browser out. Returns `hasPassword`.")
    async def set_password(self, info: Info, password: str, idempotency_key: Key = None) -> bool:
        await info.context.backend.credentials.set_password(request(info, idempotency_key), password)
        return info.context.backend.credentials.has_password

    @strawberry.mutation(description="Remove the password, and sign every browser out. Returns `hasPassword`.")
    async def clear_password(self, info: Info, idempotency_key: Key = None) -> bool:
        await info.context.backend.credentials.clear_password(request(info, idempotency_key))
        return info.context.backend.credentials.has_password
