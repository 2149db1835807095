"""What a team file declares. These types are also its JSON Schema."""

import re
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta

from domain.text import Argv, Label, Word

TeamName = Annotated[str, Meta(pattern=r"^[a-z0-9][a-z0-9._-]{0,63}\Z", description="Lowercase. Memory follows it.")]
FieldType = Literal["text", "list", "json"]
Landing = Literal["exclusive", "extend", "vote"]
Fold = Literal["extend", "replace"]
Effort = Literal["low", "medium", "high"]
Residence = Literal["local", "sandbox", "vm"]
Plain = str | int | Annotated[float, Meta(ge=-1e308, le=1e308)] | bool
"""TOML also has nan and inf, which the log's JSON cannot hold."""

NAME = re.compile(r"[^\W\d][\w-]{0,63}")
REFERENCE = re.compile(r"(?<!\$)\$\{\s*([^{}]*?)\s*\}")
"""`$${` stands for a literal `${`."""


class Table(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True, kw_only=True):
    pass


class Input(Table, frozen=True):
    """An argument of every run. It is required unless it has a default, or says that it is not."""

    required: bool | None = None
    default: Plain | None = None
    description: str = ""

    @property
    def needed(self) -> bool:
        return self.default is None and self.required is not False


class Grants(Table, frozen=True):
    """What a command's box can reach: the network, paths to read, and paths to change."""

    net: bool = False
    read: tuple[Word, ...] = ()
    files: tuple[Word, ...] = ()


class Agent(Table, frozen=True):
    """A model (`instructions`), a command (`work`), a person (`ask`), or plain text (`template`)."""

    instructions: Word | None = None
    work: Argv | None = None
    ask: Word | None = None
    template: Word | None = None
    reads: tuple[str, ...] = ()
    writes: tuple[str, ...] = ()
    after: tuple[str, ...] = ()
    landing: Landing = "exclusive"
    model: Label | Annotated[tuple[Label, ...], Meta(min_length=1)] | None = None
    effort: Effort | None = None
    residence: Residence | None = None
    grants: Grants | None = None
    timeout: Annotated[float, Meta(gt=0, le=86_400, description="Seconds.")] = 600

    @property
    def kinds(self) -> list[str]:
        return [kind for kind in ("instructions", "work", "ask", "template") if getattr(self, kind) is not None]

    @property
    def text(self) -> str:
        return self.instructions or self.ask or self.template or ""

    @property
    def preferences(self) -> tuple[str, ...]:
        return (self.model,) if isinstance(self.model, str) else self.model or ()

    @property
    def references(self) -> list[str]:
        return REFERENCE.findall(self.text)

    @property
    def fields_read(self) -> list[str]:
        named = (reference.removeprefix("state.") for reference in self.references if reference.startswith("state."))
        return list(dict.fromkeys((*self.reads, *named)))


class Hook(Table, frozen=True):
    """A URL that starts a run. A payload's fields land on the inputs of the same name, over `input`."""

    input: dict[str, Plain] = {}


class Schedule(Table, frozen=True):
    cron: Label
    timezone: Label = "UTC"
    input: dict[str, Plain] = {}


class Preparation(Table, frozen=True):
    work: Argv


class Environment(Table, frozen=True):
    """The world of the command bodies: an image, repositories that they see read-only, and a command run once."""

    base: Label | None = None
    repos: tuple[Word, ...] = ()
    setup: Preparation | None = None


class Tasks(Table, frozen=True):
    """A run that completes writes a Task from the field `prompt`, or one from each of its items."""

    workspace: Label
    prompt: str
    draft: bool = True


class Definition(Table, frozen=True, kw_only=True):
    name: TeamName
    description: Word = ""
    input: dict[str, Input] = {}
    state: dict[str, FieldType] = {}
    memory: dict[str, Fold] = {}
    agents: dict[str, Agent]
    hooks: dict[str, Hook] = {}
    schedule: Schedule | None = None
    environment: Environment | None = None
    tasks: Tasks | None = None

    @property
    def fields(self) -> dict[str, FieldType]:
        """A memory that extends is a list, and one that replaces is text, unless `state` says otherwise."""
        remembered: dict[str, FieldType] = {
            f: "list" if fold == "extend" else "text" for f, fold in self.memory.items()
        }
        return remembered | self.state

    def writers(self, field: str) -> list[str]:
        return [name for name, agent in self.agents.items() if field in agent.writes]


def json_schema() -> dict[str, Any]:
    """Its patterns are ECMAScript's, which has no `\\Z`."""
    text = msgspec.json.encode(msgspec.json.schema(Definition)).replace(rb"\\Z", b"$")
    head = {"$schema": "https://json-schema.org/draft/2020-12/schema", "title": "A Harmonic team file"}
    return head | msgspec.json.decode(text, type=dict[str, Any])
