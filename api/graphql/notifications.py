"""Channels and the inbox."""

from datetime import datetime

import strawberry

from api.graphql.context import Connection, Info, Key, connection, request
from domain.notifications import channels as rules
from domain.notifications.channels import CHANNELS, ChannelKind
from domain.notifications.notices import OCCASIONS
from domain.setup.scope import Scope
from domain.setup.state import INSTANCE
from projections import inbox
from projections.inbox import InboxKind


@strawberry.type(description="Where notifications go. Its URL is a secret, and is never shown.")
class Channel:
    name: str
    kind: ChannelKind
    target: str = strawberry.field(description="The kind of service, such as Slack.")
    events: list[str]
    workspace: str | None = strawberry.field(description="The only Workspace that it hears about, if any.")
    failure: str | None = strawberry.field(description="Why the last try failed, until one succeeds.")
    last_delivered_at: datetime | None


@strawberry.input
class ChannelInput:
    name: str
    url: str = strawberry.field(description="An http(s) URL for a signed webhook, or any Apprise URL.")
    events: list[str] | None = strawberry.field(default=None, description='From `notificationEvents`, or "all".')
    workspace: str | None = None


@strawberry.type
class AddedChannel:
    channel: Channel
    signing_secret: str | None = strawberry.field(description="A webhook's. Null when a request is sent again.")


@strawberry.type
class ChannelTest:
    delivered: bool
    error: str | None


@strawberry.type
class NotificationEvent:
    name: str
    description: str
    default: bool = strawberry.field(description="Whether a channel that names no events gets it.")


@strawberry.type(description="Something that needs the operator. It goes by itself once it no longer does.")
class InboxItem:
    id: str
    kind: InboxKind
    title: str = strawberry.field(description="The Task's title, or the channel's name.")
    reason: str
    workspace: str | None
    task_id: int | None
    channel: str | None
    since: datetime
    fix: str


async def _channels(info: Info, only: str | None = None) -> list[Channel]:
    backend = info.context.backend
    channels = await backend.journal.load(CHANNELS, INSTANCE)
    async with backend.views.read() as db:
        failures, delivered = await inbox.channel_health(db)
    return [
        Channel(
            name=channel.name,
            kind=channel.kind,
            target=channel.target,
            events=list(channel.events),
            workspace=channel.workspace,
            failure=failures.get(channel.name),
            last_delivered_at=delivered.get(channel.name),
        )
        for channel in (channels.values() if only is None else [rules.named(channels, only)])
    ]


async def _known(info: Info, workspace: str | None) -> str | None:
    Scope(await info.context.backend.journal.setup(), workspace)
    return workspace


@strawberry.type
class Query:
    @strawberry.field
    async def channels(self, info: Info) -> list[Channel]:
        return await _channels(info)

    @strawberry.field(description="What a channel can ask for.")
    def notification_events(self) -> list[NotificationEvent]:
        return [NotificationEvent(name=o.name, description=o.description, default=o.default) for o in OCCASIONS]

    @strawberry.field(description="What needs the operator, in one Workspace or in all. The oldest comes first.")
    async def inbox(
        self, info: Info, workspace: str | None = None, first: int = 100, after: str | None = None
    ) -> Connection[InboxItem]:
        async with info.context.backend.views.read() as db:
            found = await inbox.items(db, await _known(info, workspace), first, after)
        return connection(found, after, lambda item: InboxItem(**item._asdict()))

    @strawberry.field
    async def inbox_count(self, info: Info, workspace: str | None = None) -> int:
        async with info.context.backend.views.read() as db:
            return await inbox.count(db, await _known(info, workspace))


@strawberry.type
class Mutation:
    @strawberry.mutation(description="Add a channel. It hears of what happens from now on.")
    async def add_channel(self, info: Info, input: ChannelInput, idempotency_key: Key = None) -> AddedChannel:
        sent = request(info, idempotency_key)
        secret = await info.context.backend.notifications.add(
            sent, input.name, input.url, input.events, input.workspace
        )
        return AddedChannel(channel=(await _channels(info, input.name))[0], signing_secret=secret)

    @strawberry.mutation(description="Remove a channel, and destroy its Secrets. Returns the channels that remain.")
    async def remove_channel(self, info: Info, name: str, idempotency_key: Key = None) -> list[Channel]:
        await info.context.backend.notifications.remove(request(info, idempotency_key), name)
        return await _channels(info)

    @strawberry.mutation(description="Send a test, and wait for the outcome.")
    async def test_channel(self, info: Info, name: str, idempotency_key: Key = None) -> ChannelTest:
        error = await info.context.backend.notifications.test(request(info, idempotency_key), name)
        return ChannelTest(delivered=error is None, error=error)
