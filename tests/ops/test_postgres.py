"""The embedded Postgres, and a server of the operator's own."""

import json
import os
import signal
import stat
import tempfile
from pathlib import Path
from secrets import token_hex
from urllib.parse import quote

import psutil
import psycopg
import pytest

from tests.support.database import connect, postgres_pid, socket_dir, view_rows
from tests.support.waiting import alive, eventually

NOBODY = 65534
FOR_ANOTHER_SERVER = {"PGHOSTADDR": "no address", "PGSSLMODE": "require", "PGCHANNELBINDING": "require"}
as_root = pytest.mark.skipif(os.geteuid() != 0, reason="needs root")


def limit(service):
    return service.ask('{ setting(key: "limits.machine") { value } }')["value"]


def postgres_of(service):
    cluster = str(service.data_dir / "postgres")
    return [process.pid for process in psutil.process_iter(["cmdline"]) if cluster in (process.info["cmdline"] or ())]


def test_it_has_no_port_and_wants_its_password(service):
    with connect(service) as db:
        assert db.execute("SHOW listen_addresses").fetchone() == ("",)
        assert db.execute("SHOW fsync").fetchone() == ("on",)
    with pytest.raises(psycopg.OperationalError, match="password"):
        psycopg.connect(host=socket_dir(service), port=5432, user="harmonic", dbname="postgres")


def test_it_runs_for_a_normal_user_in_a_long_path_with_spaces_and_stops_with_the_service(new_service):
    with tempfile.TemporaryDirectory() as home:
        prefix = []
        if os.geteuid() == 0:  # The one capability is to read a Python that is installed in root's home.
            os.chown(home, NOBODY, NOBODY)
            prefix = ["setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"]
            prefix += ["--securebits=+no_setuid_fixup", "--inh-caps=+dac_read_search"]
            prefix += ["--ambient-caps=+dac_read_search"]
        data_dir = Path(home, "Zoë's files, " + "long " * 30, "data")
        service = new_service(prefix=prefix, data_dir=data_dir, env=FOR_ANOTHER_SERVER).start()
        try:
            assert psutil.Process(service.process.pid).uids().effective != 0
            assert limit(service) == 4
            sockets = Path(socket_dir(service))
            assert stat.S_IMODE(sockets.stat().st_mode) == 0o700
        finally:
            service.stop()
        assert (postgres_of(service), sockets.exists()) == ([], False)


@as_root
def test_it_runs_for_root_where_user_namespaces_are_forbidden_and_opens_nothing_up(new_service, tmp_path):
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/unshare").write_text("#!/bin/sh\necho 'unshare: Operation not permitted' >&2; exit 1\n")
    (tmp_path / "bin/unshare").chmod(0o755)
    service = new_service(env={"PATH": f"{tmp_path / 'bin'}:{os.environ['PATH']}"}).start()
    service.set("limits.machine", 7)
    assert psutil.Process(postgres_pid(service)).uids().effective == NOBODY
    assert {stat.S_IMODE(path.stat().st_mode) for path in (tmp_path, service.data_dir)} == {0o700}
    service.stop("kill")
    eventually(lambda: not postgres_of(service), "Postgres to follow the service")
    service.env["PATH"] = os.environ["PATH"]
    assert limit(service.start()) == 7


def test_it_comes_back_after_kill_9_and_work_goes_on(own_service, repo):
    workspace, gate = own_service.workspace(repo), own_service.gate()
    working = workspace.task(f"{gate}; commit('new.txt', 'new')")
    gate.reached()
    draft = workspace.task(draft=True)
    assert draft["state"] == "DRAFT"
    os.kill(killed := postgres_pid(own_service), signal.SIGKILL)
    eventually(lambda: "The database is back" in own_service.log.read_text(), own_service.log.read_text)
    assert not alive(killed)
    assert draft["state"] == "DRAFT"
    gate.open()
    working.ends()
    workspace.task("commit('later.txt', 'later')").ends()
    assert len(repo.merges()) == 2 and view_rows(own_service)

    # A start that fails once Postgres is up leaves none running.
    own_service.stop()
    marker = own_service.data_dir / "harmonic.json"
    marker.write_text(json.dumps(json.loads(marker.read_text()) | {"instance": "another"}))
    assert "belongs to another database" in own_service.cli("serve", code=1)
    assert postgres_of(own_service) == []
    assert "database system is shut down" in (own_service.data_dir / "postgres.log").read_text()


def test_a_database_url_is_used_instead_and_serves_one_service_only(service, new_service, repo):
    name, password = f"team_{token_hex(4)}", "p@ss word"
    with connect(service) as db:
        db.execute(f"CREATE ROLE {name} LOGIN PASSWORD '{password}'")
        db.execute(f"CREATE DATABASE {name} OWNER {name}")
    url = f"postgresql://{name}:{quote(password)}@/{name}?port=5432&host={quote(socket_dir(service))}"
    own = new_service("--database-url", url).start().with_scripted_agent()
    workspace = own.workspace(repo)
    workspace.task("commit('new.txt', 'new')").ends()
    assert not (own.data_dir / "postgres").exists()

    with connect(service) as db:
        db.execute("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = %s", [name])
    eventually(lambda: "The database is back" in own.log.read_text(), own.log.read_text)
    workspace.task("commit('later.txt', 'later')").ends()
    second = new_service(env={"HARMONIC_DATABASE_URL": url})
    assert "Another Harmonic service uses this database" in second.cli("serve", code=1)
    assert not second.data_dir.exists()

    own.stop()
    assert "Give its --database-url" in own.cli("serve", code=1)
    assert own.json("rebuild", "--database-url", url)["events"] > 20
    assert quote(password) not in own.log.read_text()
