"""What a Task is made of: Attempts, their results, Archive files and timeline rows."""

from datetime import datetime
from typing import Any

import strawberry

from api.graphql.context import Position
from domain.archive import PROMPT, TRANSCRIPT, Folder
from domain.tasks import state
from domain.tasks.state import State
from domain.tasks.steps import Turn as TurnStep
from projections import timeline

strawberry.enum(State, name="TaskState")


@strawberry.type(description="The start and end of a file in the Archive: at most 200,000 characters.")
class Preview:
    text: str
    truncated: bool


@strawberry.type(description="Its bytes are at /tasks/{id}/files/{name}.")
class ArchiveFile:
    folder: strawberry.Private[Folder]
    name: str
    size: float | None = strawberry.field(default=None, description="In bytes. Known once the file is complete.")
    sha256: str | None = None

    @strawberry.field
    def preview(self) -> Preview | None:
        found = self.folder.preview(self.name)
        return Preview(text=found.text, truncated=found.truncated) if found else None


@strawberry.type
class CheckResult:
    name: str
    passed: bool
    summary: str
    seconds: float
    output: ArchiveFile


@strawberry.type
class Turn:
    purpose: str
    prompt: ArchiveFile
    transcript: ArchiveFile


@strawberry.type
class Attempt:
    number: int
    harness: str
    model: str | None
    outcome: str = strawberry.field(description="running, passed, failed, escalated or cancelled.")
    failure: str | None
    started_at: datetime
    ended_at: datetime | None
    start_commit: str | None
    end_commit: str | None
    turns: list[Turn]
    checks: list[CheckResult]

    @classmethod
    def of(cls, attempt: state.Attempt, files: "Files") -> "Attempt":
        return cls(
            number=attempt.number,
            harness=attempt.plan.harness,
            model=attempt.plan.model,
            outcome=attempt.outcome,
            failure=attempt.failure.reason if attempt.failure else None,
            started_at=attempt.started_at,
            ended_at=attempt.ended_at,
            start_commit=attempt.start_commit,
            end_commit=attempt.end_commit,
            turns=[
                Turn(
                    purpose=order.step.purpose,
                    prompt=files[order.file(PROMPT)],
                    transcript=files[order.file(TRANSCRIPT)],
                )
                for order in attempt.orders
                if isinstance(order.step, TurnStep)
            ],
            checks=[
                CheckResult(name=r.name, passed=r.passed, summary=r.summary, seconds=r.seconds, output=files[r.output])
                for r in attempt.results
            ],
        )


class Files(dict[str, ArchiveFile]):
    """A Task's files by name, including those that are still being written."""

    def __init__(self, task: state.Task, folder: Folder) -> None:
        super().__init__(
            {f.name: ArchiveFile(folder=folder, name=f.name, size=f.size, sha256=f.sha256) for f in task.files}
        )
        self._folder = folder

    def __missing__(self, name: str) -> ArchiveFile:
        return ArchiveFile(folder=self._folder, name=name)


@strawberry.type
class TimelineRow:
    position: Position
    at: datetime
    actor: str
    type: str
    attempt: int | None
    state: State = strawberry.field(description="The Task's state just after.")
    tag: str
    text: str
    tone: str = strawberry.field(description="plain, good, bad or waiting.")
    file: str | None = strawberry.field(description="The Archive file that goes with it.")

    @classmethod
    def of(cls, row: timeline.TimelineRow) -> "TimelineRow":
        fields: dict[str, Any] = vars(row) | {"state": State(row.state)}
        return cls(**fields)
