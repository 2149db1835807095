"""What a Task is made of: Attempts, their results, Archive files and timeline rows."""

from datetime import datetime
from typing import Any

import strawberry

from api.graphql.context import Position
from api.graphql.costs import Cost
from domain.archive import PROMPT, TRANSCRIPT, Folder
from domain.setup.state import Setup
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


@strawberry.type(
    description="A Critic's or an operator's remark, on a line of the new version of a file if it names one."
)
class Remark:
    message: str
    file: str | None
    line: int | None

    @classmethod
    def all_of(cls, findings: tuple[state.Finding, ...]) -> list["Remark"]:
        return [cls(message=finding.message, file=finding.file, line=finding.line) for finding in findings]


@strawberry.type(description="How a command or a Critic judged the work.")
class CheckResult:
    name: str
    passed: bool
    summary: str
    seconds: float
    output: ArchiveFile = strawberry.field(description="A command's output, or a Critic's transcript.")
    verdict: str | None = strawberry.field(description="A Critic's: pass, fail or inconclusive.")
    error: bool = strawberry.field(description="The Critic crashed, or gave no verdict that could be read.")
    findings: list[Remark]
    prompt: ArchiveFile | None = strawberry.field(description="What the Critic was sent.")
    cost: Cost | None = strawberry.field(description="The Critic's, over the whole Attempt.")

    @classmethod
    def of(cls, result: state.CheckResult, attempt: state.Attempt, files: "Files", setup: Setup) -> "CheckResult":
        spent = [spend for spend in attempt.spending if spend.critic == result.name]
        return cls(
            name=result.name,
            passed=result.passed,
            summary=result.summary,
            seconds=result.seconds,
            output=files[result.output],
            verdict=result.verdict,
            error=result.error,
            findings=Remark.all_of(result.findings),
            prompt=files[result.output.removesuffix(TRANSCRIPT) + PROMPT]
            if result.output.endswith(TRANSCRIPT)
            else None,
            cost=Cost.of(spent, setup) if result.verdict else None,
        )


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
    outcome: str = strawberry.field(description="running, passed, failed, rejected, escalated or cancelled.")
    failure: str | None
    findings: list[Remark] = strawberry.field(description="The remarks that came with its failure or rejection.")
    waived: list[str] = strawberry.field(description="Checks that an operator's Accept overrode.")
    started_at: datetime
    ended_at: datetime | None
    worked_seconds: float = strawberry.field(description="In the steps that have ended.")
    start_commit: str | None
    end_commit: str | None
    turns: list[Turn]
    checks: list[CheckResult]
    cost: Cost = strawberry.field(description="The agent's and the Critics' together.")

    @classmethod
    def of(cls, attempt: state.Attempt, files: "Files", setup: Setup) -> "Attempt":
        return cls(
            number=attempt.number,
            harness=attempt.plan.harness,
            model=attempt.plan.model,
            outcome=attempt.outcome,
            failure=attempt.failure.reason if attempt.failure else None,
            findings=Remark.all_of(attempt.failure.findings if attempt.failure else ()),
            waived=list(attempt.waived),
            started_at=attempt.started_at,
            ended_at=attempt.ended_at,
            worked_seconds=attempt.worked_seconds,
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
            checks=[CheckResult.of(result, attempt, files, setup) for result in attempt.results],
            cost=Cost.of(attempt.spending, setup),
        )


@strawberry.type(description="An operator's words for the agent.")
class Steer:
    number: int
    text: str
    sent_at: datetime
    delivered_at: datetime | None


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
