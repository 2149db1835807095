"""Directing Tasks that have begun, and what they have cost."""

from datetime import UTC, date, datetime

import strawberry
from strawberry.utils.str_converters import to_camel_case

from api.graphql.context import Info, Key, request
from api.graphql.costs import Cost
from api.graphql.settings import Setting
from api.graphql.setup import convert
from api.graphql.task import Task
from api.graphql.task_commands import changed, decide
from domain.setup import commands as setup_commands
from domain.setup.checks import Critic
from domain.setup.scope import Scope
from domain.setup.settings import CHECKS
from domain.tasks import steering
from domain.tasks.state import Extension, Finding
from domain.teams import team
from domain.teams.team import TEAM
from projections import spending


@strawberry.input(description="A remark on the diff. `line` counts in the new version of `file`.")
class CommentInput:
    message: str
    file: str | None = None
    line: int | None = None


@strawberry.input
class CriticInput:
    name: str
    harness: str | None = None
    team: str | None = strawberry.field(default=None, description="A deployed team, in place of a Harness.")
    model: str | None = None
    prompt: str = strawberry.field(default="", description="What to look for.")
    timeout_seconds: float = 1200


@strawberry.type(description="No Task starts on a Harness that met its quota, or in a Workspace that spent its day.")
class Suspension:
    subject: str = strawberry.field(description="harness or workspace.")
    name: str
    until: datetime


@strawberry.type
class Query:
    @strawberry.field(description="A Workspace's cost since the start of a day (UTC), of `today`, or of all time.")
    async def cost(self, info: Info, workspace: str, since: date | None = None, today: bool = False) -> Cost:
        setup = Scope(await info.context.backend.journal.setup(), workspace).setup
        async with info.context.backend.views.read() as db:
            return Cost.of(await spending.since(db, workspace, datetime.now(UTC).date() if today else since), setup)

    @strawberry.field
    async def suspensions(self, info: Info) -> list[Suspension]:
        setup = await info.context.backend.journal.setup()
        return [Suspension(subject=one.subject, name=one.name, until=one.until) for one in setup.suspensions]


@strawberry.type
class Mutation:
    @strawberry.mutation(description="Send words to the agent: mid-turn if its Harness can, else with the next prompt.")
    async def steer_task(self, info: Info, id: int, text: str, idempotency_key: Key = None) -> Task:
        return await decide(info, idempotency_key, id, steering.steer, text)

    @strawberry.mutation(description="Let the present step end, and keep the Session.")
    async def pause_task(self, info: Info, id: int, idempotency_key: Key = None) -> Task:
        return await decide(info, idempotency_key, id, steering.pause)

    @strawberry.mutation(description="Go on in the same Attempt.")
    async def resume_task(self, info: Info, id: int, idempotency_key: Key = None) -> Task:
        return await decide(info, idempotency_key, id, steering.resume)

    @strawberry.mutation(description="In review, merge. Escalated, override the failed step and go on from the next.")
    async def accept_task(self, info: Info, id: int, idempotency_key: Key = None) -> Task:
        return await decide(info, idempotency_key, id, steering.accept)

    @strawberry.mutation(description="Send the work back. The reason and the comments go to the next Attempt.")
    async def reject_task(
        self, info: Info, id: int, reason: str, comments: list[CommentInput] | None = None, idempotency_key: Key = None
    ) -> Task:
        findings = [Finding(comment.message, comment.file, comment.line) for comment in comments or ()]
        return await decide(info, idempotency_key, id, steering.reject, reason, findings)

    @strawberry.mutation(description="Add time or budget. A Task that a guardrail stopped goes on.")
    async def extend_task(
        self, info: Info, id: int, minutes: float = 0, dollars: float = 0, tokens: int = 0, idempotency_key: Key = None
    ) -> Task:
        return await decide(info, idempotency_key, id, steering.extend, Extension(minutes, dollars, tokens))

    @strawberry.mutation(description="Stop a Task as no longer wanted. Work that was not merged stays under a ref.")
    async def close_task(self, info: Info, id: int, idempotency_key: Key = None) -> Task:
        return await decide(info, idempotency_key, id, steering.close)

    @strawberry.mutation(description="Answer the permission request that a Task's agent waits on.")
    async def answer_permission(self, info: Info, id: int, allow: bool, idempotency_key: Key = None) -> Task:
        return await decide(info, idempotency_key, id, steering.answer, allow)

    @strawberry.mutation(description="Queue a Task that undoes a done Task's merge. Returns the new Task.")
    async def revert_task(self, info: Info, id: int, idempotency_key: Key = None) -> Task:
        return await changed(info, await info.context.backend.tasks.revert(request(info, idempotency_key), id))

    @strawberry.mutation(description="Choose the entrant that a best-of-N Task merges.")
    async def pick_entrant(self, info: Info, id: int, entrant: int, idempotency_key: Key = None) -> Task:
        return await changed(info, await info.context.backend.tasks.pick(request(info, idempotency_key), id, entrant))

    @strawberry.mutation(description="Add a Critic at the end of the checks, or replace the check of that name.")
    async def add_critic(
        self, info: Info, critic: CriticInput, workspace: str | None = None, idempotency_key: Key = None
    ) -> Setting:
        setup_commands.valid_name(critic.name)
        row = convert(
            "Critic", {to_camel_case(name): value for name, value in vars(critic).items() if value is not None}, Critic
        )
        if row.team:
            team.deployed(await info.context.backend.journal.load(TEAM, row.team), row.team)
        sent = request(info, idempotency_key)
        setup = await info.context.backend.setup.decide(sent, setup_commands.put_row, workspace, CHECKS, row)
        return Setting.of(Scope(setup, workspace), CHECKS)

    @strawberry.mutation(description="Use a Harness again before its quota is due to reset.")
    async def resume_harness(self, info: Info, name: str, idempotency_key: Key = None) -> bool:
        await info.context.backend.setup.decide(request(info, idempotency_key), setup_commands.resume_harness, name)
        return True
