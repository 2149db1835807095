"""The eventsourcing application. Its calls block, so the EventLog makes them in threads."""

from collections.abc import Callable, Sequence
from typing import Any, LiteralString, cast

from eventsourcing.application import Application
from eventsourcing.persistence import Mapper, StoredEvent, Tracking
from eventsourcing.postgres import PostgresFactory, PostgresProcessRecorder
from eventsourcing.utils import Environment, EnvType
from psycopg import Connection, Cursor
from psycopg.rows import DictRow, dict_row, tuple_row
from psycopg.sql import SQL

from adapters.store import links
from adapters.store.database import SCHEMA
from adapters.store.mapper import EntryMapper, Stored
from domain.audit.chain import Link

Rider = Callable[[Connection[Any]], object]
"""A further write that commits, or fails, together with the events."""

_ADD_CHAIN = SQL("ALTER TABLE events ADD COLUMN IF NOT EXISTS hash bytea, ADD COLUMN IF NOT EXISTS mac bytea").format()
_INSERT = """INSERT INTO events (notification_id, originator_id, originator_version, topic, state, hash, mac)
    SELECT * FROM unnest(%b::bigint[], %b::text[], %b::bigint[], %b::text[], %b::bytea[], %b::bytea[], %b::bytea[])"""


class Recorder(PostgresProcessRecorder):
    def _insert_events(self, curs: Cursor[DictRow], stored_events: Sequence[StoredEvent], **kwargs: Any) -> None:
        tracked: Sequence[Tracking] = kwargs["tracked"]
        for tracking in tracked:
            self._insert_tracking(curs, tracking)
        for rider in kwargs["riders"]:
            rider(curs.connection)

    def _insert_stored_events(self, curs: Cursor[DictRow], stored_events: Sequence[StoredEvent], **kwargs: Any) -> None:
        """The one writer numbers the events, so that the chain can cover positions and the table needs no lock."""
        self._notify_channel(curs)
        curs.execute(_INSERT, [list(column) for column in zip(*kwargs["links"], strict=True)], prepare=True)

    def _fetch_ids_after_insert_events(
        self, curs: Cursor[DictRow], stored_events: Sequence[StoredEvent], **_: Any
    ) -> None:
        return None

    def newest_link(self) -> Link | None:
        return self._link("ORDER BY notification_id DESC LIMIT 1")

    def link_at(self, position: int) -> Link | None:
        return self._link("WHERE notification_id = %s LIMIT 1", position)

    def _link(self, clauses: LiteralString, *values: Any) -> Link | None:
        with self.datastore.get_connection() as connection:
            found = list(links.select(connection, clauses, *values))
        return found[0] if found else None

    def select_entries(self, condition: LiteralString, *values: Any) -> list[Stored]:
        """Unlike `select_events`, this gives each event's position. Plain tuples are the cheapest to read."""
        query = f"SELECT notification_id, originator_id, originator_version, topic, state FROM events WHERE {condition}"
        with self.datastore.get_connection() as connection, connection.cursor(row_factory=tuple_row) as cursor:
            return cursor.execute(query, values, binary=True, prepare=False).fetchall()

    def newest_stream(self, kind: str) -> str | None:
        with self.datastore.cursor() as cursor:
            row = cursor.execute(
                "SELECT originator_id FROM events WHERE originator_version = 1 AND starts_with(originator_id, %s)"
                " ORDER BY notification_id DESC LIMIT 1",
                [f"{kind}-"],
            ).fetchone()
            return row["originator_id"] if row else None


class Store(Application[str]):
    recorder: Recorder
    mapper: EntryMapper

    def __init__(self, conninfo: str) -> None:
        self.conninfo = conninfo
        super().__init__()

    def construct_env(self, name: str, env: EnvType | None = None) -> Environment:
        # The process's own environment is left out: a stray POSTGRES_* variable must not reach the log.
        unused = dict.fromkeys(("POSTGRES_DBNAME", "POSTGRES_HOST", "POSTGRES_USER", "POSTGRES_PASSWORD"), "")
        used = {"POSTGRES_SCHEMA": SCHEMA, "ORIGINATOR_ID_TYPE": "text", "POSTGRES_POOL_SIZE": "2"}
        return Environment(name, unused | used | {"PERSISTENCE_MODULE": "eventsourcing.postgres"})

    def construct_mapper(self) -> Mapper[str]:
        return EntryMapper()

    def construct_recorder(self) -> Recorder:
        datastore = cast(PostgresFactory, self.factory).datastore
        # The library takes five connection fields, which would drop a URL's sslmode and options.
        datastore.pool.conninfo, datastore.pool.kwargs = self.conninfo, {"row_factory": dict_row}
        recorder = Recorder(datastore, events_table_name="events", tracking_table_name="process_positions")
        recorder.sql_create_statements.append(_ADD_CHAIN)
        recorder.create_table()
        return recorder
