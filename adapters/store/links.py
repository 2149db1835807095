"""The log's rows as they are stored, whatever has been done to them."""

from collections.abc import Iterator
from itertools import starmap
from typing import Any, LiteralString

import psycopg
from psycopg.rows import tuple_row

from domain.audit.chain import Link

_SELECT = """SELECT coalesce(notification_id, 0), coalesce(originator_id, ''), coalesce(originator_version, 0),
    coalesce(topic, ''), coalesce(state, ''), coalesce(hash, ''), coalesce(mac, '') FROM events """
_PAGE = 2000


def select(connection: psycopg.Connection[Any], clauses: LiteralString, *values: Any) -> Iterator[Link]:
    """A page at a time, from one snapshot."""
    with connection.transaction(), connection.cursor("links", binary=True, row_factory=tuple_row) as cursor:
        cursor.execute(_SELECT + clauses, values)
        while page := cursor.fetchmany(_PAGE):
            yield from starmap(Link, page)


def every(conninfo: str, after: int | None = None) -> Iterator[Link]:
    """A table that was dropped, or lost a column, holds none."""
    with psycopg.connect(conninfo) as connection:
        try:
            if after is None:
                yield from select(connection, "ORDER BY notification_id")
            else:
                yield from select(connection, "WHERE notification_id > %s ORDER BY notification_id", after)
        except (psycopg.errors.UndefinedTable, psycopg.errors.UndefinedColumn):
            return
