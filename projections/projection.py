"""What a read model is, and the page of the log that it folds."""

from collections.abc import Awaitable, Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Generic, NamedTuple, TypeVar

import msgspec
from psycopg import AsyncConnection

from domain.errors import InvalidError
from domain.log import Entry
from domain.tasks.state import Task

Database = AsyncConnection[Any]
Node = TypeVar("Node")

MAX_PAGE = 1000


class Change(NamedTuple):
    """An event of a Task, with the Task on either side of it."""

    entry: Entry
    before: Task | None
    after: Task


@dataclass(frozen=True)
class Page:
    entries: Sequence[Entry]
    changes: Sequence[Change]

    @cached_property
    def tasks(self) -> list[Change]:
        """One Change for each Task, from the start of the page to its end."""
        net: dict[int, Change] = {}
        for change in self.changes:
            earlier = net.get(change.after.id)
            net[change.after.id] = Change(change.entry, earlier.before, change.after) if earlier else change
        return list(net.values())


@dataclass(frozen=True)
class Projection:
    """A change to `schema` rebuilds at the next start. When only the fold changes, raise `version`.

    `indexes` are the ones that only queries need. A rebuild makes them last, which is several times faster.
    """

    name: str
    version: int
    schema: str
    fold: Callable[[Database, Page], Awaitable[None]]
    indexes: str = ""


@dataclass(frozen=True)
class Slice(Generic[Node]):
    """Part of a list: each node with the cursor to go on from after it."""

    edges: list[tuple[str, Node]]
    more: bool

    @classmethod
    def of(cls, edges: Iterable[tuple[object, Node]], first: int) -> "Slice[Node]":
        """`edges` has one more than `first` if the list goes on."""
        found = [(str(cursor), node) for cursor, node in edges]
        return cls(found[:first], len(found) > first)


def page_size(first: int) -> int:
    if not 0 <= first <= MAX_PAGE:
        raise InvalidError(f"A page holds 0 to {MAX_PAGE} items, not {first}. Ask for more with `after`.")
    return first


def cursor(after: str | None) -> int | None:
    if after is not None and not (after.isascii() and after.isdigit() and len(after) < 19):
        raise InvalidError(f"{after[:40]!r} is not a cursor. Send an `endCursor` from this list.")
    return None if after is None else int(after)


async def rows(
    db: Database, query: str, parameters: Sequence[Any] | dict[str, Any] = (), *, plan_anew: bool = False
) -> list[Any]:
    """`plan_anew` is for a query whose best plan depends on its parameters."""
    found = await db.execute(query.encode(), parameters, binary=True, prepare=False if plan_anew else None)
    return await found.fetchall()


async def insert(db: Database, table: str, records: Sequence[dict[str, Any]], conflict: str = "") -> None:
    """Write many rows with one statement. A column that a record leaves out is null."""
    if records:
        document = msgspec.json.encode(records).decode()
        query = f"INSERT INTO {table} SELECT * FROM json_populate_recordset(NULL::{table}, %s::json) {conflict}"
        await db.execute(query.encode(), [document])
