"""The Archive holds what is too bulky for the log. Events name its files and carry their digests."""

from collections.abc import AsyncIterator, Callable
from pathlib import Path
from typing import Literal, Protocol

from domain.log import Value

PREVIEW_CHARACTERS = 200_000
PROMPT = "prompt.md"
TRANSCRIPT = "transcript.jsonl"
OUTPUT = "output.log"
HARNESS_LOG = "harness-log"
FROM_ARCHIVE = "from Archive: the harness log is no longer on disk"


class ArchivedFile(Value, frozen=True):
    name: str
    size: int
    sha256: str


class Preview(Value, frozen=True):
    text: str
    truncated: bool
    size: int


class Update(Value, frozen=True):
    """One thing an agent said or did, in Harmonic's words. Updates of one tool call share an `id`.

    A turn of a Conversation starts with what the operator `said`, and may hold a `notice` of Harmonic's.
    """

    kind: Literal["prompt", "message", "thought", "plan", "tool", "permission", "stderr", "said", "notice"]
    text: str = ""
    id: str | None = None
    title: str | None = None
    status: str | None = None


class Folder(Protocol):
    """The Archive of one Task or Conversation."""

    def path(self, name: str) -> Path: ...

    def names(self) -> list[str]: ...

    def preview(self, name: str, limit: int = PREVIEW_CHARACTERS) -> Preview | None: ...

    def follow(self, name: str, offset: int, growing: Callable[[], bool]) -> AsyncIterator[bytes]:
        """The file's bytes from `offset`, and what is added for as long as it is `growing`."""

    def updates(self, name: str, offset: int, growing: Callable[[], bool]) -> AsyncIterator[tuple[list[Update], int]]:
        """The same for a transcript, as batches of Updates, each with the offset to go on from."""


class Archive(Protocol):
    def of(self, workspace: str, task_id: int) -> Folder: ...

    def of_conversation(self, workspace: str, number: int) -> Folder: ...
