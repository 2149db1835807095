"""A global list as a Workspace sees it: reordered, with rows turned off and rows of its own."""

from collections.abc import Sequence
from typing import Protocol, TypeVar

from domain.log import Value


class Named(Protocol):
    @property
    def name(self) -> str: ...


Row = TypeVar("Row", bound=Named)


class Inherited(Value, frozen=True, tag="global", tag_field="kind", forbid_unknown_fields=True):
    """Holds the place of a global row in a Workspace's list."""

    name: str
    enabled: bool = True


def arrangement(shared: Sequence[Row], local: Sequence[Row | Inherited]) -> list[Row | Inherited]:
    """The Workspace's list, followed by the global rows that it does not mention yet."""
    names = {row.name for row in shared}
    mentioned = {row.name for row in local}
    kept = [row for row in local if not isinstance(row, Inherited) or row.name in names]
    return [*kept, *(Inherited(row.name) for row in shared if row.name not in mentioned)]


def overlay(shared: Sequence[Row], local: Sequence[Row | Inherited]) -> tuple[Row, ...]:
    by_name = {row.name: row for row in shared}
    return tuple(
        by_name[row.name] if isinstance(row, Inherited) else row
        for row in arrangement(shared, local)
        if not isinstance(row, Inherited) or row.enabled
    )
