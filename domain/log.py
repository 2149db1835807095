"""What the log is made of: events, the entries that hold them, and the aggregates they belong to."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, ClassVar, Generic, Protocol, TypeVar

from msgspec import Struct

from domain.errors import InvalidError

S = TypeVar("S")
Key = int | str


class Value(Struct, frozen=True, rename="camel", omit_defaults=True):
    """Immutable data inside an event or a state."""


class Event(Struct, frozen=True, rename="camel"):
    """Something that happened. Its msgspec tag is its topic: a stable name, so that code can move.

    To change a stored event's shape, raise `version` and override `upcast`.
    """

    version: ClassVar[int] = 1

    @classmethod
    def topic(cls) -> str:
        return str(cls.__struct_config__.tag)

    @classmethod
    def upcast(cls, version: int, data: dict[str, Any]) -> dict[str, Any]:
        """Turn the data of `version` into that of the version after it."""
        raise NotImplementedError(f"{cls.topic()} cannot read version {version}")


Events = Sequence[Event]


class Origin(Struct, frozen=True):
    """Who asks for a change, and on account of what.

    A request from outside brings a new correlation and has no cause. With no correlation, the change
    carries on from the aggregate's latest event, which is also its cause unless one is given.
    """

    actor: str
    cause: int | None = None
    correlation: str | None = None


class Entry(Struct, frozen=True):
    """An event in its place in the log."""

    position: int
    stream: str
    version: int
    event: Event
    at: datetime
    actor: str
    cause: int | None
    correlation: str

    @property
    def key(self) -> str:
        return self.stream.partition("-")[2]


@dataclass(frozen=True)
class Aggregate(Generic[S]):
    """A kind of stream. `evolve` is handed `initial` with the first event."""

    kind: str
    noun: str
    events: type[Event]
    evolve: Callable[[Any, Any, datetime], S]
    initial: S | None = None

    def stream(self, key: Key) -> str:
        return f"{self.kind}-{key}"


class Log(Protocol):
    """The log as its readers see it. Positions count from 1, in commit order."""

    @property
    def head(self) -> int: ...

    async def read(self, after: int, limit: int) -> list[Entry]: ...

    async def at(self, positions: Sequence[int]) -> list[Entry]:
        """The entries at these positions, in the order given."""

    async def streams(self, names: Sequence[str], until: int) -> list[Entry]:
        """The entries of these streams up to a position, each stream's in order."""

    async def wait(self, after: int) -> None:
        """Return once the head is past `after`."""


def within(log: Log, position: int) -> int:
    if not 0 <= position <= log.head:
        raise InvalidError(f"The log runs from 0 to {log.head}, so {position} is not in it. Is this another instance?")
    return position
