"""What must pass before work is merged."""

from typing import Annotated

from msgspec import Meta

from domain.log import Value
from domain.text import Argv, Label, Name, VariableName, Word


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


class Critic(Value, frozen=True, tag="critic", tag_field="kind", forbid_unknown_fields=True):
    """An agent that reviews the work. It has a Harness and Model of its own, and never falls back to a default."""

    name: Name
    harness: Name = ""
    model: Label | None = None
    prompt: Word = ""
    timeout_seconds: Annotated[float, Meta(gt=0)] = 1200
    team: Name | None = None
    """A deployed team that reviews in place of a Harness."""

    def __post_init__(self) -> None:
        if bool(self.harness) == bool(self.team):
            raise ValueError("a Critic needs either a Harness or a team")


Check = Command | Critic
