import gzip
import hashlib
import io
import json
import subprocess
import tarfile

import pytest

from adapters.audit.export import verify
from adapters.signing import InstanceKey
from domain.audit.attestation import MEMBER, attest
from domain.audit.chain import Checkpoint
from tests.support.service import HARMONIC

FILES = [("task/manifest.json", b"{}"), (f"task/archive/{MEMBER}", b"an agent's"), ("task/é.log", b"passed")]


def packed(members):
    """A member whose content is a string is a link."""
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as tar:
        for name, content in members:
            info = tarfile.TarInfo(name)
            if isinstance(content, str):
                info.type, info.linkname, content = tarfile.SYMTYPE, content, b""
            info.size = len(content)
            tar.addfile(info, io.BytesIO(content))
    return gzip.compress(buffer.getvalue())


def signed(key, files):
    return f"task/{MEMBER}", attest(key, {name: hashlib.sha256(content).hexdigest() for name, content in files})


@pytest.fixture
def key(tmp_path):
    return InstanceKey.open(tmp_path)


def test_the_key_is_made_once_and_for_its_owner_alone(key, tmp_path):
    assert InstanceKey.open(tmp_path).public_key == key.public_key
    assert [(file.name, file.stat().st_mode & 0o777) for file in tmp_path.iterdir()] == [("signing.key", 0o600)]


def test_each_change_to_an_export_is_named(key, tmp_path):
    (other := tmp_path / "other").mkdir()
    seal, log, forged = signed(key, FILES), FILES[2][0], [*FILES[:2], (FILES[2][0], b"failed")]
    whole = packed([*FILES, seal])
    for content, expected in [
        (whole, []),
        (packed([*forged, seal]), [("file_altered", log)]),
        (packed([*FILES[:2], seal]), [("file_missing", log)]),
        (packed([*FILES[:2], (log, "elsewhere"), seal]), [("file_altered", log)]),
        (packed([*FILES, seal, ("task/more", b"")]), [("file_added", "task/more")]),
        (packed([*FILES, forged[2], seal]), [("file_added", log)]),
        (whole + packed([forged[2]]), [("file_added", log)]),
        (packed([*forged, signed(InstanceKey.open(other), forged)]), [("signature", None)]),
        (packed([*forged, (seal[0], seal[1].replace(b"manifest", b"Manifest"))]), [("signature", None)]),
        (packed([(seal[0], Checkpoint(1, "00").sealed(key))]), [("signature", None)]),
        (packed(FILES[:1]), [("signature", None)]),
        (whole[:-5], [("file_altered", None)]),
        (b"not an archive", [("file_altered", None)]),
        (b"", [("file_altered", None)]),
    ]:
        (file := tmp_path / "export.tar.gz").write_bytes(content)
        report = verify(file, key.public_key)
        assert ([(f.kind, f.file) for f in report.findings], report.intact) == (expected, not expected)


def test_a_reader_needs_only_the_file_and_the_public_key(key, tmp_path):
    (file := tmp_path / "export.tar.gz").write_bytes(packed([*FILES, signed(key, FILES)]))
    (saved := tmp_path / "key.txt").write_text(f"{key.public_key}\r\n", encoding="utf-8-sig")

    def run(*more):
        command = [*HARMONIC, "audit", "verify", file, "--json", "--data-dir", tmp_path / "none", *more]
        return subprocess.run(command, capture_output=True, text=True)

    assert json.loads(run("--key", key.public_key.upper()).stdout)["intact"]
    assert run("--key", saved).returncode == 0
    assert run("--key", "ed25519:" + "ab" * 32).returncode == 1
    assert "64 hex digits" in run("--key", "secret").stderr
    assert "give its public key with --key" in run().stderr
    assert not (tmp_path / "none").exists()
