"""Verifying an Export from its file and a public key alone. Nothing in it is written to disk."""

import gzip
import hashlib
import tarfile
import zlib
from pathlib import Path, PurePosixPath

from domain.audit import attestation
from domain.audit.report import MAX_FINDINGS, Finding, Report
from domain.audit.seal import BrokenSealError

_MAX_ATTESTATION = 64 << 20
_CHUNK = 1 << 20


def verify(path: Path, public_key: str) -> Report:
    members: list[tuple[str, str | None]] = []
    try:
        signed = attestation.attested(public_key, _read(path, members))
        findings = attestation.compare(signed, members)
    except BrokenSealError as error:
        findings = [Finding("signature", f"The Export's {attestation.MEMBER} cannot be trusted: {error}.")]
    except (tarfile.TarError, gzip.BadGzipFile, zlib.error, EOFError) as error:
        findings = [Finding("file_altered", f"{path.name} is damaged, or is not a .tar.gz ({error}).")]
    return Report(not findings, public_key, 0, len(members), None, findings[:MAX_FINDINGS], [])


def _read(path: Path, members: list[tuple[str, str | None]]) -> bytes:
    """Fills `members` with all but the attestation, and returns that."""
    found: tuple[int, bytes] | None = None
    # `ignore_zeros` reads on past the end-of-archive mark, behind which members could otherwise hide.
    with gzip.open(path) as plain, tarfile.open(fileobj=plain, mode="r|", ignore_zeros=True) as tar:
        for member in tar:
            if member.isdir():
                continue
            if not (file := member.isreg() and tar.extractfile(member)):
                members.append((member.name, None))
                continue
            digest = hashlib.sha256()
            if PurePosixPath(member.name).name == attestation.MEMBER:
                found = len(members), file.read(_MAX_ATTESTATION)
                digest.update(found[1])
            while chunk := file.read(_CHUNK):
                digest.update(chunk)
            members.append((member.name, digest.hexdigest()))
    if not found:
        raise BrokenSealError("it is missing")
    del members[found[0]]
    return found[1]
