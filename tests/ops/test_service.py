"""Starting and stopping the service, and each reason not to start."""

import json
import socket
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.database import postgres_pid
from tests.support.waiting import alive, eventually


def one_line(said):
    assert said.startswith("harmonic: ") and said.count("\n") == 1, said
    return said


@pytest.fixture
def taken():
    """A port of ours on which nothing answers."""
    with socket.socket() as bound:
        bound.bind(("127.0.0.1", 0))
        yield bound


def test_two_starts_at_once_share_one_service_and_stop_ends_it_with_its_postgres(new_service):
    service = new_service()
    assert json.loads(service.cli("status", "--json", code=1)) == {"running": False}
    assert "harmonic start" in one_line(service.cli("task", "list", code=1))
    with ThreadPoolExecutor() as shells:
        first, second = shells.map(service.json, ["start", "start"])
    status = service.json("status")
    assert first == second == {"pid": status["pid"], "url": status["url"]}
    assert status["url"].startswith("http://127.0.0.1:")
    postgres = postgres_pid(service)
    assert service.json("stop") == {"stopped": True}
    assert not alive(postgres)
    eventually(lambda: not alive(status["pid"]))
    assert "Traceback" not in (service.data_dir / "service.log").read_text()
    assert service.json("stop") == {"stopped": False}
    assert service.json("rebuild")["events"] >= 1


def test_a_second_service_on_a_data_directory_is_refused(service):
    assert "already running" in one_line(service.cli("serve", code=1))
    assert service.http.get("/healthz").status_code == 200


def test_a_busy_port_is_named_and_nothing_is_left(new_service, taken):
    taken.listen()
    service, port = new_service(), taken.getsockname()[1]
    said = one_line(service.cli("start", "--port", port, code=1))
    assert f"127.0.0.1:{port}" in said and "--port" in said
    assert not service.data_dir.exists()


@pytest.mark.parametrize(
    ("url", "cause"),
    [("postgresql://ada:hunter2@127.0.0.1:{port}/x", "Cannot reach"), ("mysql://ada:hunter2@/x", "cannot be read")],
)
def test_a_wrong_database_url_changes_nothing_and_its_password_is_not_repeated(new_service, taken, url, cause):
    service = new_service()
    said = one_line(service.cli("serve", "--database-url", url.format(port=taken.getsockname()[1]), code=1))
    assert cause in said and "hunter2" not in said
    assert not service.data_dir.exists()


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("harmonic.db", "another program's", "not Harmonic's"),
        ("harmonic.json", "[]", "not Harmonic's"),
        ("harmonic.json", '{"format": 999}', "newer Harmonic"),
    ],
)
def test_a_foreign_or_newer_data_directory_is_left_as_it_is(new_service, name, text, cause):
    service = new_service()
    service.data_dir.mkdir()
    (service.data_dir / name).write_text(text)
    mode = service.data_dir.stat().st_mode
    assert cause in one_line(service.cli("start", code=1))
    assert {path.name: path.read_text() for path in service.data_dir.iterdir()} == {name: text}
    assert service.data_dir.stat().st_mode == mode


def test_another_machine_is_named_by_url_and_token(service, tmp_path):
    remote = {"HARMONIC_DATA_DIR": str(tmp_path / "none"), "HARMONIC_URL": service.url}
    assert "HARMONIC_TOKEN" in one_line(service.cli("workspace", "list", env=remote, code=1))
    assert "Copy it again" in one_line(service.cli("status", env=remote | {"HARMONIC_TOKEN": "“pasted”"}, code=1))
    assert service.json("status", env=remote | {"HARMONIC_TOKEN": service.token})["url"] == service.url
    assert not (tmp_path / "none").exists()
