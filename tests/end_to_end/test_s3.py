"""Against a real MinIO. Every test gives keys, so the machine's own credentials are never looked for."""

import hashlib
import io
import os
import shutil
import socket
import subprocess
from secrets import token_hex

import httpx
import pytest
from minio import Minio
from minio.error import S3Error

from adapters.exports.s3 import Bucket, _Client
from domain.exports.export import Bundle
from domain.setup.scope import Scope
from domain.setup.state import Setup
from tests.support.exports import again, export_to, hurry, latest, probe, set_secret, unpack
from tests.support.waiting import eventually

KEY_ID, SECRET_KEY = "test-minio-user", "test-minio-password"


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    if not (program := shutil.which("minio")):
        pytest.skip("needs the minio server on PATH")
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = f"127.0.0.1:{free.getsockname()[1]}"
    home = tmp_path_factory.mktemp("minio")
    quiet = dict.fromkeys(("MINIO_UPDATE", "MINIO_BROWSER", "MINIO_CALLHOME_ENABLE"), "off")
    env = {"HOME": str(home), "MINIO_ROOT_USER": KEY_ID, "MINIO_ROOT_PASSWORD": SECRET_KEY} | quiet
    command = [program, "server", "--quiet", "--address", address, home / "data"]

    def ready():
        try:
            return httpx.get(f"http://{address}/minio/health/cluster", trust_env=False).is_success
        except httpx.TransportError:
            return False

    with subprocess.Popen(command, env=env | {"PATH": os.defpath}) as server:
        try:
            eventually(ready, "MinIO")
            yield address
        finally:
            server.kill()


class Store:
    def __init__(self, address, kind=Minio):
        self.client = kind(endpoint=address, access_key=KEY_ID, secret_key=SECRET_KEY, secure=False)
        self.bucket = f"bucket-{token_hex(4)}"
        self.settings = {"export.s3.endpoint": f"http://{address}", "export.s3.bucket": self.bucket}
        self.client.make_bucket(bucket_name=self.bucket)

    def put(self, key, data, **options):
        self.client.put_object(self.bucket, key, io.BytesIO(data), len(data), **options)

    def objects(self):
        keys = [found.object_name for found in self.client.list_objects(self.bucket, recursive=True)]
        return {key: self.client.get_object(self.bucket, key).data for key in keys}

    def scope(self):
        return Scope(Setup(None, {}, self.settings))


@pytest.fixture
def store(address):
    return Store(address)


@pytest.fixture
def connected(service, workspace, store):
    set_secret(service, "S3_ACCESS_KEY_ID", KEY_ID, workspace.name)
    set_secret(service, "S3_SECRET_ACCESS_KEY", SECRET_KEY, workspace.name)
    for key, value in (store.settings | {"export.s3.prefix": "/tëam a/", "export.s3.enabled": True}).items():
        workspace.set(key, value)
    return workspace


def test_each_destination_gets_its_own_copy(connected, store, tmp_path):
    folder, task = export_to(connected, tmp_path / "exports"), connected.task("commit('a', 'a')")
    export = latest(task)
    key = f"tëam a/{connected.name}/{export['name']}"
    assert store.objects() == {key: (folder / export["name"]).read_bytes()}
    assert export["deliveries"][1]["location"] == f"s3://{store.bucket}/{key}"
    assert "manifest.json" in unpack(store.objects()[key])


def test_one_destination_failing_holds_up_no_other(service, connected, store, tmp_path):
    folder, task = export_to(connected, tmp_path / "exports", automatically=False), connected.task(draft=True)
    task.send("cancelTask")
    store.client.remove_bucket(store.bucket)

    export = again(task)

    assert [delivery["status"] for delivery in export["deliveries"]] == ["DONE", "RETRYING"]
    assert "NoSuchBucket" in export["deliveries"][1]["error"]
    store.client.make_bucket(store.bucket)
    hurry(service, export)
    latest(task)
    assert (len(store.objects()), len(list(folder.iterdir()))) == (1, 1)


def test_testing_a_bucket_leaves_nothing_in_it_or_names_the_fault(service, connected, store):
    assert probe(connected, "S3")["ok"] and store.objects() == {}
    connected.set("export.s3.bucket", "no-such-bucket")
    assert "Create the bucket" in probe(connected, "S3")["message"]
    connected.set("export.s3.bucket", store.bucket)
    set_secret(service, "S3_SECRET_ACCESS_KEY", "a-wrong-key", connected.name)
    assert "Correct the Secret S3_SECRET_ACCESS_KEY" in probe(connected, "S3")["message"]
    set_secret(service, "S3_ACCESS_KEY_ID", "a-wrong-id", connected.name)
    assert "Correct the Secret S3_ACCESS_KEY_ID" in probe(connected, "S3")["message"]
    connected.set("export.s3.endpoint", service.url)
    assert "does not answer as S3 does" in probe(connected, "S3")["message"]
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        connected.set("export.s3.endpoint", f"http://127.0.0.1:{deaf.getsockname()[1]}")
        assert "(Connection refused)" in probe(connected, "S3")["message"]
    service.cli("secret", "clear", "S3_ACCESS_KEY_ID", "-w", connected.name)
    assert "Set both, or neither" in probe(connected, "S3")["message"]


@pytest.mark.parametrize("size", [100, 17 << 20], ids=["whole", "in parts"])
def test_a_taken_name_is_numbered_and_a_repeated_delivery_adds_nothing(store, tmp_path, size):
    (tmp_path / "file").write_bytes(data := os.urandom(size))
    bundle = Bundle("1-done.tar.gz", size, hashlib.sha256(data).hexdigest(), {}, False)
    store.put("app/1-done.tar.gz", b"someone else's")
    bucket = Bucket(store.scope(), KEY_ID, SECRET_KEY)

    locations = {bucket.put("app", tmp_path / "file", bundle) for _ in range(2)}

    assert locations == {f"s3://{store.bucket}/app/1-done-1.tar.gz"}
    assert store.objects() == {"app/1-done.tar.gz": b"someone else's", "app/1-done-1.tar.gz": data}


@pytest.mark.parametrize("size", [100, 6 << 20], ids=["whole", "in parts"])
def test_the_store_itself_refuses_to_overwrite_what_appeared_after_we_looked(address, size):
    store = Store(address, _Client)
    store.put("key", b"first")
    with pytest.raises(S3Error, match="PreconditionFailed"):
        store.put("key", bytes(size))
    assert store.objects() == {"key": b"first"}


def test_with_no_keys_stored_those_in_the_environment_are_used(store, monkeypatch):
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", KEY_ID)
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", SECRET_KEY)
    assert Bucket(store.scope(), None, None).probe("app") == f"s3://{store.bucket}/app"
