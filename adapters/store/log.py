"""The event log: appends, and the one follower that every reader shares."""

import asyncio
import logging
from bisect import bisect_right
from collections.abc import Mapping, Sequence
from itertools import starmap
from pathlib import Path
from typing import Any, LiteralString

from eventsourcing.persistence import InterfaceError, OperationalError, PersistenceError, StoredEvent, Tracking

from adapters.store.application import Rider, Store
from adapters.store.notary import Notary
from domain.audit.chain import Link
from domain.errors import NeedsOperatorError
from domain.log import Entry

logger = logging.getLogger(__name__)

_TAIL = 2000
"""Readers this close to the head are served from memory."""


class EventLog:
    """This process is the log's only writer, so it learns of each commit by making it."""

    def __init__(self, store: Store, data_dir: Path) -> None:
        self._store, self.conninfo = store, store.conninfo
        newest = store.recorder.newest_link()
        self.notary = Notary(data_dir, newest, store.recorder.link_at)
        self._head = self._tail_after = newest.position if newest else 0
        self._tail: list[Entry] = []
        self._moved = asyncio.Event()

    @property
    def head(self) -> int:
        return self._head

    @property
    def next_position(self) -> int:
        """One past the head, unless the log was truncated: no position is used twice."""
        return self.notary.position + 1

    async def wait(self, after: int) -> None:
        while self._head <= after:
            await self._moved.wait()

    async def read(self, after: int, limit: int) -> list[Entry]:
        if after >= self._tail_after:
            start = bisect_right(self._tail, after, key=lambda entry: entry.position)
            return self._tail[start : start + limit]
        condition = "notification_id > %s AND notification_id <= %s ORDER BY notification_id LIMIT %s"
        return await asyncio.to_thread(self._select, condition, after, self._head, limit)

    async def at(self, positions: Sequence[int]) -> list[Entry]:
        if min(positions, default=self._head + 1) > self._tail_after:
            entries = self._tail
        else:
            entries = await asyncio.to_thread(self._select, "notification_id = ANY(%b::bigint[])", list(positions))
        wanted = set(positions)
        found = {entry.position: entry for entry in entries if entry.position in wanted}
        return [found[position] for position in positions if position in found]

    async def stream(self, name: str) -> list[Entry]:
        return await asyncio.to_thread(self._select, "originator_id = %s ORDER BY originator_version", name)

    async def streams(self, names: Sequence[str], until: int) -> list[Entry]:
        # Adding 0 keeps the planner off the index of positions, which would walk the whole log up to `until`.
        condition = "originator_id = ANY(%s) AND notification_id + 0 <= %s ORDER BY notification_id"
        return await asyncio.to_thread(self._select, condition, list(names), until)

    async def last_number(self, kind: str) -> int:
        """The key of the newest stream of a kind that is numbered from 1."""
        stream = await asyncio.to_thread(self._store.recorder.newest_stream, kind)
        return int(stream.removeprefix(f"{kind}-")) if stream else 0

    async def position_of(self, process: str) -> int:
        return await asyncio.to_thread(self._store.recorder.max_tracking_id, process) or 0

    def encode(self, entry: Entry) -> StoredEvent:
        return self._store.mapper.to_stored_event(entry)

    async def append(
        self, staged: Sequence[tuple[Entry, StoredEvent]], positions: Mapping[str, int], riders: Sequence[Rider]
    ) -> None:
        """Commit events, process managers' positions and riders as one. Waits while the database is away.

        The entries are numbered on from `next_position`.
        """
        stored = [event for _, event in staged]
        links = self.notary.link(stored)
        assert not links or links[-1].position == staged[-1][0].position
        while True:
            try:
                await asyncio.to_thread(self._insert, stored, links, positions, riders)
                break
            except (InterfaceError, OperationalError) as error:
                logger.warning("The database is away, and the log waits for it: %s", error)
                await asyncio.sleep(1)
        if staged:
            self._publish([entry for entry, _ in staged])

    def _insert(
        self, stored: list[StoredEvent], links: list[Link], positions: Mapping[str, int], riders: Sequence[Rider]
    ) -> None:
        recorder = self._store.recorder
        tracked = [Tracking(process, position) for process, position in positions.items()]
        try:
            recorder.insert_events(stored, links=links, tracked=tracked, riders=riders)
        except PersistenceError:
            # A connection can drop after the commit and before its answer. The library then tries again,
            # and collides with its own first try.
            if not links or not (newest := recorder.newest_link()) or newest.position < links[0].position:
                raise
            if recorder.link_at(links[-1].position) != links[-1]:
                raise NeedsOperatorError("Something else wrote to the log. Run `harmonic audit verify`.") from None
        if links:
            self.notary.committed(links[-1])

    def _select(self, condition: LiteralString, *values: Any) -> list[Entry]:
        return list(starmap(self._store.mapper.entry, self._store.recorder.select_entries(condition, *values)))

    def _publish(self, entries: list[Entry]) -> None:
        self._tail += entries
        if len(self._tail) > 2 * _TAIL:
            self._tail_after = self._tail[-_TAIL - 1].position
            del self._tail[:-_TAIL]
        self._head = entries[-1].position
        self._moved.set()
        self._moved = asyncio.Event()
