"""Showing that nobody changed the record."""

from typing import Annotated, Any

import strawberry
from msgspec.structs import asdict

from api.graphql.context import Info, Position
from domain.audit.report import Report


@strawberry.type(description="Something that is not as it was recorded.")
class AuditFinding:
    kind: str = strawberry.field(
        description="altered, removed, inserted, truncated, signature, file_altered or file_missing."
    )
    message: str
    position: Position | None = strawberry.field(description="The first event that it concerns.")
    task_id: int | None
    file: str | None


@strawberry.type(description="Archive files that retention deleted.")
class PrunedFiles:
    task_id: int
    files: list[str]


@strawberry.type(description="A signed statement that the log reached a position with this hash.")
class Checkpoint:
    position: Position
    hash: str


@strawberry.type
class AuditReport:
    intact: bool
    public_key: str
    events: int
    files: int = strawberry.field(description="How many Archive files were compared with their digests.")
    checkpoint: Checkpoint | None
    findings: list[AuditFinding] = strawberry.field(description="At most 100 about events, and 100 about files.")
    pruned: list[PrunedFiles]

    @classmethod
    def of(cls, report: Report) -> "AuditReport":
        nested: dict[str, Any] = {
            "checkpoint": report.checkpoint and Checkpoint(**asdict(report.checkpoint)),
            "findings": [AuditFinding(**asdict(finding)) for finding in report.findings],
            "pruned": [PrunedFiles(**asdict(pruned)) for pruned in report.pruned],
        }
        return cls(**asdict(report) | nested)


@strawberry.type
class Query:
    @strawberry.field(description="Verify every event and every Archive file. It reads them all.")
    async def audit(
        self,
        info: Info,
        key: Annotated[str | None, strawberry.argument(description="Else this instance's public key.")] = None,
        checkpoint: Annotated[str | None, strawberry.argument(description="An earlier `auditCheckpoint`.")] = None,
    ) -> AuditReport:
        return AuditReport.of(await info.context.backend.audit.verify(key, checkpoint))

    @strawberry.field(description="The public key that checks this instance's checkpoints and Exports.")
    def audit_key(self, info: Info) -> str:
        return info.context.backend.audit.public_key

    @strawberry.field(description="The latest signed checkpoint. Keep it elsewhere, and give it to a later audit.")
    def audit_checkpoint(self, info: Info) -> str | None:
        sealed = info.context.backend.audit.checkpoint()
        return sealed.decode(errors="replace").strip() if sealed else None
