"""An Export and an Archive, as GraphQL shows them."""

from datetime import datetime
from enum import Enum

import strawberry

from domain.exports import export
from domain.exports.export import RETRIES


@strawberry.enum
class DestinationKind(Enum):
    DIRECTORY = "directory"
    S3 = "s3"


@strawberry.enum
class ExportStatus(Enum):
    EXPORTING = "exporting"
    RETRYING = "retrying"
    FAILED = "failed"
    DELIVERED = "delivered"


@strawberry.enum
class ExportStepStatus(Enum):
    PENDING = "pending"
    DONE = "done"
    RETRYING = "retrying"
    EXHAUSTED = "exhausted"


@strawberry.type(description="The build of an Export, or its delivery to one Destination.")
class ExportStep:
    destination: DestinationKind | None = strawberry.field(description="Null for the build.")
    status: ExportStepStatus
    at: datetime | None = strawberry.field(description="When it succeeded, or last failed.")
    location: str | None
    error: str | None
    retry: int | None = strawberry.field(description=f"Which of the {len(RETRIES)} retries comes next.")
    retry_at: datetime | None

    @classmethod
    def of(cls, destination: export.Destination | None, progress: export.Progress) -> "ExportStep":
        return cls(
            destination=DestinationKind(destination) if destination else None,
            status=ExportStepStatus(progress.status),
            at=progress.at,
            location=progress.location,
            error=progress.error,
            retry=progress.failures if progress.retry_at else None,
            retry_at=progress.retry_at,
        )


@strawberry.type(description="A Task's record as one file. What describes the file is null until it is built.")
class Export:
    id: int
    task_id: int
    disposition: str
    status: ExportStatus
    ordered_at: datetime
    name: str | None
    built_at: datetime | None
    size: float | None = strawberry.field(description="In bytes, which may be more than an Int holds.")
    sha256: str | None
    redactions: int | None
    partial: bool | None = strawberry.field(description="Whether files of the Archive were pruned or missing.")
    build: ExportStep
    deliveries: list[ExportStep]

    @classmethod
    def of(cls, known: export.Export) -> "Export":
        bundle = known.bundle
        return cls(
            id=known.id,
            task_id=known.task_id,
            disposition=known.disposition,
            status=ExportStatus(known.status),
            ordered_at=known.ordered_at,
            name=bundle.name if bundle else None,
            built_at=known.build.at if bundle else None,
            size=bundle.size if bundle else None,
            sha256=bundle.sha256 if bundle else None,
            redactions=sum(bundle.redactions.values()) if bundle else None,
            partial=bundle.partial if bundle else None,
            build=ExportStep.of(None, known.build),
            deliveries=[ExportStep.of(*delivery) for delivery in known.deliveries.items()],
        )


@strawberry.type(description="What a Task's Archive holds now. `Task.files` names the files.")
class Archive:
    task_id: int
    workspace: str
    files: int
    size: float = strawberry.field(description="In bytes, which may be more than an Int holds.")
    ended_at: datetime | None = strawberry.field(description="When the Task ended. Retention counts from then.")
    pruned_at: datetime | None


@strawberry.type
class RedactionPattern:
    id: str
    regex: str
    baseline: bool


@strawberry.type
class DestinationTest:
    ok: bool
    message: str
