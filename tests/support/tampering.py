"""A recorded instance on real Postgres, which a test may tamper with and which is then put back."""

import asyncio
import shutil
from contextlib import asynccontextmanager

import psycopg

from adapters.archive import Archive
from adapters.signing import InstanceKey
from adapters.store import links, notary
from adapters.store.application import Store
from adapters.store.log import EventLog
from domain.audit.chain import GENESIS, Chain
from domain.log import Origin
from domain.setup.state import INSTANCE, SETUP, SettingChanged
from processes.audit import Audit
from processes.journal import Journal


class Record:
    def __init__(self, conninfo, path):
        self.conninfo, self.path = conninfo, path
        self.archive = Archive(path / "archive")

    def sql(self, query, *values):
        with psycopg.connect(self.conninfo, autocommit=True) as db:
            done = db.execute(query, values or None)
            return done.fetchall() if done.description else None

    def clear(self):
        self.sql("DROP TABLE IF EXISTS events")
        shutil.rmtree(self.path, ignore_errors=True)
        self.path.mkdir()

    @asynccontextmanager
    async def started(self):
        """The store and the journal, opened as a starting service opens them."""
        store = Store(self.conninfo)
        journal = Journal(EventLog(store, self.path), jobs=None)
        writing = asyncio.create_task(journal.write())
        try:
            yield journal
        finally:
            writing.cancel()
            store.close()

    def write(self, aggregate, key, *commits):
        async def run():
            async with self.started() as journal:
                for events in commits:
                    await journal.record(Origin("operator", correlation="c"), aggregate, key, events)

        asyncio.run(run())

    def change_settings(self, *sizes):
        self.write(SETUP, INSTANCE, *([SettingChanged("attempts.max", 2, None)] * size for size in sizes))

    def rechain(self):
        """Work out every hash again, as someone could who has the source and not the key."""
        previous, theirs = GENESIS, Chain(b"a guess")
        for link in list(links.every(self.conninfo)):
            previous = theirs.link(previous, *link[:5]).hash
            self.sql("UPDATE events SET hash = %s WHERE notification_id = %s", previous, link.position)

    def shift(self, start, by):
        self.sql("UPDATE events SET notification_id = -notification_id - %s WHERE notification_id >= %s", by, start)
        self.sql("UPDATE events SET notification_id = -notification_id WHERE notification_id < 0")

    def forge(self, position):
        columns = "originator_id, originator_version, topic, state, notification_id, hash, mac"
        copy = "SELECT 'setup-forged', %s, topic, state, %s, hash, mac FROM events WHERE notification_id = 1"
        self.sql(f"INSERT INTO events ({columns}) {copy}", position, position)

    def verify(self, **options):
        key = InstanceKey.read(self.path)
        audit = Audit(self.conninfo, key, self.archive, lambda: notary.last_checkpoint(self.path))
        return asyncio.run(audit.verify(**options))
