"""Which tracker a Workspace has, and whether Harmonic can use it."""

import strawberry
from msgspec.structs import asdict

from api.graphql.context import Info, Key, request
from domain.errors import NeedsOperatorError
from domain.setup.scope import Scope
from domain.trackers.port import NAMES, UnresolvedError
from domain.trackers.settings import ENABLED


@strawberry.type(description="The label for each role: the Workspace's, or else the repository's, or else the default.")
class TriageLabels:
    ready_for_agent: str
    ready_for_human: str
    epic: str
    wayfinder_map: str


@strawberry.type(description="How a Workspace's tracker resolves. The tracker itself is not asked.")
class TrackerStatus:
    workspace: str
    line: str = strawberry.field(description="Such as `Resolved: Jira via Configured`.")
    kind: str | None = None
    via: str | None = None
    source: str | None = strawberry.field(default=None, description="Such as `github:github.com/acme/shop`.")
    problem: str | None = strawberry.field(default=None, description="Why it does not resolve, and the fix.")

    @strawberry.field(description="Null if docs/agents/triage-labels.md cannot be read.")
    async def triage(self, info: Info) -> TriageLabels | None:
        try:
            return TriageLabels(**asdict(await info.context.backend.mirror.triage(self.workspace)))
        except NeedsOperatorError:
            return None  # `problem` tells why.


@strawberry.type
class Query:
    @strawberry.field
    async def tracker(self, info: Info, workspace: str) -> TrackerStatus:
        backend = info.context.backend
        if not Scope(await backend.journal.setup(), workspace)[ENABLED]:
            return TrackerStatus(workspace=workspace, line="Enable mirroring to resolve the tracker")
        try:
            found = await backend.mirror.resolve(workspace)
        except NeedsOperatorError as error:
            line = error.line if isinstance(error, UnresolvedError) else "Tracker misconfigured"
            return TrackerStatus(workspace=workspace, line=line, problem=str(error).removeprefix(f"{line}: "))
        line = f"Resolved: {NAMES[found.kind]} via {found.via}"
        return TrackerStatus(workspace=workspace, line=line, kind=found.kind, via=found.via, source=found.source)


@strawberry.type
class Mutation:
    @strawberry.mutation(description="Connect to a Workspace's tracker, and say as whom. A failure is an error.")
    async def verify_tracker(self, info: Info, workspace: str, idempotency_key: Key = None) -> str:
        request(info, idempotency_key)
        resolved = await info.context.backend.mirror.resolve(workspace)
        return f"Verified as {await resolved.tracker.verify()}"
