"""A Task."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from functools import cached_property
from typing import cast

import strawberry

from api.backend import Backend
from api.graphql.attempts import ArchiveFile, Attempt, Files, Steer, TimelineRow
from api.graphql.context import Connection, Info, connection
from api.graphql.costs import Budget, Cost
from api.graphql.settings import Setting, settings_at
from api.graphql.tickets import AgentMessage, Epic, RoutingLabel, Ticket
from domain.costs import cost_of
from domain.setup.scope import Scope
from domain.setup.settings import HARNESS, ISOLATION, MODEL, PRICES, PRIORITY
from domain.setup.state import Setup
from domain.tasks import guardrails, routing, scheduling
from domain.tasks.state import Plan, State
from domain.tasks.state import Task as Known
from projections import board, timeline
from projections.projection import Database


@strawberry.enum
class Priority(StrEnum):
    HIGH = "high"
    NORMAL = "normal"
    LOW = "low"


@strawberry.enum
class Isolation(StrEnum):
    WORKTREE = "worktree"
    DIRECT = "direct"


@dataclass(frozen=True)
class Around:
    """What some Tasks may be waiting for. It is read once for a whole page."""

    load: scheduling.Load
    blockers: Mapping[int, State]
    as_of: int | None = None
    """The position that these Tasks are seen at, if that is not the present."""

    @classmethod
    async def read(cls, db: Database, tasks: Collection[Known]) -> "Around":
        if not any(task.state is State.READY for task in tasks):
            return cls(scheduling.Load({}, {}), {})
        return cls(await board.load(db), await board.open_blockers(db, tasks))

    def waiting_on(self, task: Known, setup: Setup) -> str | None:
        blockers = {other: self.blockers[other] for other in task.blockers if other in self.blockers}
        return scheduling.waiting_on(task, setup, self.load, blockers)


@strawberry.type
class Task:
    task: strawberry.Private[Known]
    setup: strawberry.Private[Setup]
    around: strawberry.Private[Around | None]
    id: int
    workspace: str
    title: str
    prompt: str
    state: State
    deleted: bool
    blockers: list[int]
    created_at: datetime
    updated_at: datetime
    branch: str | None = strawberry.field(description="Its own branch, while it has one.")
    worktree: str | None
    kept_refs: list[str] = strawberry.field(description="Where work that was not merged is kept.")
    merge_commit: str | None
    verified: bool = strawberry.field(description="Whether its last Attempt had checks, and passed them.")

    parent: int | None = strawberry.field(description="The best-of-N Task that this is an entrant of.")
    entrants: list[int] = strawberry.field(description="The Tasks that ran for this one, side by side.")
    winner: int | None
    reverted_by: int | None
    member_of: int | None = strawberry.field(description="The Epic that this is a Member of.")
    pull_request: str | None = strawberry.field(description="The address of its pull request.")
    asking: str | None = strawberry.field(description="The kind of tool that its agent waits for permission to use.")

    @classmethod
    def of(cls, task: Known, setup: Setup, around: Around | None = None) -> "Task":
        return cls(
            task=task,
            setup=setup,
            around=around,
            id=task.id,
            workspace=task.workspace,
            title=task.title,
            prompt=task.prompt,
            state=task.state,
            deleted=task.deleted,
            blockers=list(task.blockers),
            created_at=task.created_at,
            updated_at=task.updated_at,
            branch=task.site.branch if task.site and task.site.isolation == "worktree" else None,
            worktree=task.worktree,
            kept_refs=list(task.kept_refs),
            merge_commit=task.merge_commit,
            verified=task.verified,
            parent=task.parent,
            entrants=list(task.entrants),
            winner=task.contest.winner if task.contest else None,
            reverted_by=task.reverted_by,
            member_of=task.member_of,
            pull_request=task.pull_request.url if task.pull_request else None,
            asking=task.question.kind if task.question and task.question.allowed is None else None,
        )

    @cached_property
    def _scope(self) -> Scope:
        return self.task.scope(self.setup)

    @property
    def _plan(self) -> Plan | None:
        """What it runs or ran under. A Task that is still to start follows the settings instead."""
        waiting = self.task.state in (State.DRAFT, State.READY) or not self.task.attempts
        return None if waiting else self.task.attempt.plan

    @strawberry.field(description="What it waits for and what would move it, unless it is moving or finished.")
    def waiting_on(self, info: Info) -> str | None:
        # A page's cards stay synchronous, which is several times faster. A lone Task looks around when asked.
        if self.around:
            return self.around.waiting_on(self.task, self.setup)
        return cast(str, self._look_around(info.context.backend))

    async def _look_around(self, backend: Backend) -> str | None:
        async with backend.views.read() as db:
            return (await Around.read(db, [self.task])).waiting_on(self.task, self.setup)

    @strawberry.field
    def priority(self) -> Priority:
        return Priority(self._scope[PRIORITY])

    @strawberry.field
    def harness(self) -> str | None:
        chosen = self._plan or routing.applying(self.task, self._scope)
        return chosen.harness if chosen else self._scope[HARNESS]

    @strawberry.field
    def model(self) -> str | None:
        if self._plan:
            return self.task.attempt.model
        route = routing.applying(self.task, self._scope)
        return route.model if route else self._scope[MODEL]

    @strawberry.field
    def routing_label(self) -> RoutingLabel | None:
        return RoutingLabel.of(self.task, self._scope)

    @strawberry.field(description="Those that its agent sent or was sent, oldest first.")
    def agent_messages(self) -> list[AgentMessage]:
        return [AgentMessage.of(letter) for letter in self.task.letters]

    @strawberry.field(description="Null for a native Task.")
    def ticket(self) -> Ticket | None:
        return Ticket.of(self.task.ticket) if self.task.ticket else None

    @strawberry.field(description="Set if this is an Epic.")
    def epic(self) -> Epic | None:
        return Epic.of(self.task.epic) if self.task.epic else None

    @strawberry.field
    def isolation(self) -> Isolation:
        return Isolation(self._plan.isolation if self._plan else self._scope[ISOLATION])

    @strawberry.field
    def base_branch(self) -> str:
        return self._plan.base if self._plan else self._scope.base_branch

    @strawberry.field(description="Of all its Attempts, and of its entrants.")
    def cost(self) -> Cost:
        return Cost.of([*self.task.spending, *self.task.entrants_spending], self.setup)

    @strawberry.field
    def budget(self) -> Budget:
        own, cost = guardrails.task_budget(self.task, self._scope), cost_of(self.task.spending, self._scope[PRICES])
        problem = own.blind_spot(cost) or guardrails.day_budget(self.task, self._scope).blind_spot(cost)
        return Budget(dollars=own.dollars, tokens=own.tokens, problem=problem)

    @strawberry.field
    def steers(self) -> list[Steer]:
        return [
            Steer(number=message.number, text=message.text, sent_at=message.sent_at, delivered_at=message.delivered_at)
            for message in self.task.messages
            if message.kind == "steer"
        ]

    @strawberry.field(description="The settings that a Task can pin.")
    def settings(self) -> list[Setting]:
        return settings_at(self._scope)

    @strawberry.field
    def attempts(self, info: Info) -> list[Attempt]:
        files = self._files(info)
        return [Attempt.of(attempt, files, self.setup) for attempt in self.task.attempts]

    @strawberry.field(description="The complete files in its Archive.")
    def files(self, info: Info) -> list[ArchiveFile]:
        return list(self._files(info).values())

    @strawberry.field
    async def timeline(self, info: Info, first: int = 200, after: str | None = None) -> Connection[TimelineRow]:
        async with info.context.backend.views.read() as db:
            rows = await timeline.of(db, self.id, first, after, until=self.around.as_of if self.around else None)
        return connection(rows, after, TimelineRow.of)

    def _files(self, info: Info) -> Files:
        return Files(self.task, info.context.backend.archive.of(self.workspace, self.id))
