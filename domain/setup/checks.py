"""What must pass before work is merged."""

from typing import Annotated

from msgspec import Meta

from domain.log import Value
from domain.text import Argv, Name, VariableName, Word


class Command(Value, frozen=True, tag="command", tag_field="kind", forbid_unknown_fields=True):
    """A program that must exit with 0. `directory` is relative to the root of the repository."""

    name: Name
    command: Argv
    directory: Word = "."
    env: dict[VariableName, Word] = {}  # noqa: RUF012 - msgspec copies an empty default
    timeout_seconds: Annotated[float, Meta(gt=0)] = 600

    def __post_init__(self) -> None:
        if self.directory.startswith("/") or ".." in self.directory.split("/"):
            raise ValueError("a check's directory must be a relative path inside the repository")


Check = Command
