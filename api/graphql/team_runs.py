"""A team's run, and its receipts."""

from datetime import datetime

import strawberry

from api.graphql.context import Json
from api.graphql.costs import Cost
from domain.setup.setting import stored
from domain.setup.state import Setup
from domain.teams import run as known_runs


@strawberry.type(description="What one agent did. Its hash covers it and the receipt before.")
class Receipt:
    agent: str
    status: str = strawberry.field(description="ok, failed, skipped or rejected.")
    error: str | None
    started_at: datetime
    ended_at: datetime
    writes: Json
    retried: list[str] = strawberry.field(description="Fields that had moved by the time its writes landed.")
    model_requested: list[str]
    model_served: str | None
    cost: Cost
    lane_wait: float = strawberry.field(description="Seconds that it waited for a seat.")
    confinement: str | None
    grants: Json | None
    admitted: list[str] = strawberry.field(description="Files that it landed in a mediated workspace.")
    refused: Json = strawberry.field(description="Those that had moved, each with its diff.")
    hash: str

    @classmethod
    def of(cls, receipt: known_runs.Receipt, link: str, setup: Setup) -> "Receipt":
        return cls(
            agent=receipt.agent,
            status=receipt.status,
            error=receipt.error,
            started_at=receipt.started_at,
            ended_at=receipt.ended_at,
            writes=Json(receipt.writes),
            retried=list(receipt.retried),
            model_requested=list(receipt.model_requested),
            model_served=receipt.model_served,
            cost=Cost.of(filter(None, [receipt.spend]), setup),
            lane_wait=receipt.lane_wait,
            confinement=receipt.confinement,
            grants=Json(stored(receipt.grants)) if receipt.grants else None,
            admitted=list(receipt.admitted),
            refused=Json(stored(receipt.refused)),
            hash=link,
        )


@strawberry.type(description="A row `vote:FIELD` of the run's record.")
class Vote:
    row: str
    field: str
    tally: Json = strawberry.field(description="The voters for each answer.")
    decided: bool
    dissent: list[str]
    abstentions: list[str]
    hash: str


@strawberry.type(description="How the writers of one field met. Each that was retried was also applied.")
class Contention:
    field: str
    landing: str
    writers: list[str]
    applied: int
    retried: int


@strawberry.type(description="A gate that waits for a person.")
class Ask:
    agent: str
    text: str


@strawberry.type(description="An agent with no receipt.")
class Unsettled:
    agent: str
    waits_for: list[str] = strawberry.field(description="Those before it that have none either.")


@strawberry.type
class TeamRun:
    run: strawberry.Private[known_runs.Run]
    setup: strawberry.Private[Setup]
    id: int
    team: str
    description: str
    deployment: int
    status: str = strawberry.field(description="running, waiting, completed, failed, rejected or cancelled.")
    reason: str | None
    provenance: str = strawberry.field(description="What started it.")
    input: Json
    state: Json
    started_at: datetime
    ended_at: datetime | None
    seal: str | None = strawberry.field(description="The instance's signature on its last hash.")
    tasks: list[int] = strawberry.field(description="The Tasks that it wrote.")

    @classmethod
    def of(cls, known: known_runs.Run, setup: Setup) -> "TeamRun":
        return cls(
            run=known,
            setup=setup,
            id=known.id,
            team=known.definition.name,
            description=known.definition.description,
            deployment=known.deployment,
            status=known.status,
            reason=known.reason,
            provenance=known.provenance,
            input=Json(known.input),
            state=Json(known.state),
            started_at=known.started_at,
            ended_at=known.ended_at,
            seal=known.seal,
            tasks=list(known.tasks),
        )

    @strawberry.field(description="In the order they are linked.")
    def receipts(self) -> list[Receipt]:
        return [Receipt.of(receipt, self.run.hashes[name], self.setup) for name, receipt in self.run.receipts.items()]

    @strawberry.field
    def unsettled(self) -> list[Unsettled]:
        settled = self.run.receipts
        return [
            Unsettled(agent=name, waits_for=[other for other in agent.after if other not in settled])
            for name, agent in self.run.definition.agents.items()
            if name not in settled
        ]

    @strawberry.field
    def votes(self) -> list[Vote]:
        return [
            Vote(
                row=f"vote:{field}",
                field=field,
                tally=Json(stored(tally.ballots)),
                decided=tally.decided,
                dissent=list(tally.dissent),
                abstentions=list(tally.abstentions),
                hash=self.run.hashes[f"vote:{field}"],
            )
            for field, tally in self.run.tallies.items()
        ]

    @strawberry.field
    def contention(self) -> list[Contention]:
        team, receipts = self.run.definition, self.run.receipts.values()
        return [
            Contention(
                field=field,
                landing=team.agents[writers[0]].landing,
                writers=writers,
                applied=sum(field in receipt.writes for receipt in receipts),
                retried=sum(field in receipt.retried for receipt in receipts),
            )
            for field in team.fields
            if (writers := team.writers(field))
        ]

    @strawberry.field
    def asks(self) -> list[Ask]:
        return [Ask(agent=name, text=self.run.asks[name].text) for name in self.run.open_asks]

    @strawberry.field
    def cost(self) -> Cost:
        return Cost.of((receipt.spend for receipt in self.run.receipts.values() if receipt.spend), self.setup)
