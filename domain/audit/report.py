"""What an audit comes to."""

from typing import Literal

from msgspec import Struct

from domain.audit.chain import Checkpoint

MAX_FINDINGS = 100

Kind = Literal["altered", "removed", "inserted", "truncated", "signature", "file_altered", "file_missing", "file_added"]


class Finding(Struct, frozen=True, rename="camel"):
    """`position` is the first event that it concerns."""

    kind: Kind
    message: str
    position: int | None = None
    task_id: int | None = None
    file: str | None = None


class Pruned(Struct, frozen=True, rename="camel"):
    """Archive files that retention deleted, as the log records."""

    task_id: int
    files: list[str]


class Report(Struct, frozen=True, rename="camel"):
    intact: bool
    public_key: str
    events: int
    files: int
    checkpoint: Checkpoint | None
    findings: list[Finding]
    pruned: list[Pruned]
