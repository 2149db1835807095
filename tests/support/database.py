"""A service's embedded Postgres, reached as an administrator would."""

import psycopg
from psycopg.conninfo import make_conninfo


def _postmaster(service):
    return (service.data_dir / "postgres/postmaster.pid").read_text().splitlines()


def postgres_pid(service):
    return int(_postmaster(service)[0])


def socket_dir(service):
    return _postmaster(service)[4]


def connect(service):
    password = (service.data_dir / "postgres.password").read_text().strip()
    conninfo = make_conninfo(host=socket_dir(service), port=5432, user="harmonic", password=password, dbname="postgres")
    return psycopg.connect(conninfo, autocommit=True)


def view_rows(service):
    """Every row of every read model, as of one instant."""
    with connect(service) as db, db.transaction():
        db.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
        tables = db.execute("SELECT tablename FROM pg_tables WHERE schemaname = 'harmonic_views'").fetchall()
        return {
            table: sorted(row for (row,) in db.execute(f'SELECT t::text FROM harmonic_views."{table}" t'))
            for (table,) in tables
        }
