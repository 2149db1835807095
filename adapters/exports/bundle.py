"""Writing an Export's .tar.gz: redacted, signed, and a chunk at a time. All of this blocks."""

import hashlib
import os
import tarfile
import threading
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path
from typing import IO

from isal import isal_zlib

from adapters.exports import json_text
from adapters.exports.speech import Speech
from adapters.redaction import Cut, Redactor, merged, without
from domain.archive import TRANSCRIPT
from domain.audit import attestation
from domain.audit.seal import Signer
from domain.exports import contents
from domain.exports.export import Bundle

_CHUNK = 1 << 20
_LEVEL = 1
_GZIP = 31


@dataclass(frozen=True)
class _Member:
    name: str
    size: int
    read: Callable[[], Iterable[bytes]]

    @classmethod
    def of(cls, name: str, data: bytes) -> "_Member":
        return cls(name, len(data), lambda: [data])


def secrets_in(redactor: Redactor, name: str, chunks: Iterable[bytes]) -> list[Cut]:
    rest = iter(chunks)
    first = next(rest, b"")
    if not (name.endswith((".json", ".jsonl", ".ndjson")) and first.lstrip().startswith((b"{", b"["))):
        return redactor.scan(chain([first], rest))
    speech = Speech(redactor) if name.endswith(TRANSCRIPT) else None
    cuts: list[Cut] = []
    for offset, block in json_text.whole_lines(chain([first], rest)):
        cuts += json_text.cuts_in(redactor, block, offset)
        cuts += speech.cuts_in(block, offset) if speech else ()
    return merged(cuts)


def write(
    out: IO[bytes], record: contents.Record, archive: Path, redactor: Redactor, signer: Signer, stop: threading.Event
) -> Bundle:
    """Two threads search the files ahead, this one cuts and digests them, and a fourth compresses."""
    members = [_Member.of(name, data) for name, data in contents.documents(record).items()]
    for name in record.files:
        size = (archive / name).stat().st_size
        members.append(_Member(name, size, partial(_read, archive / name, size, stop)))

    def search(member: _Member) -> list[Cut]:
        return secrets_in(redactor, member.name, member.read())

    with ThreadPoolExecutor(2) as searchers, ThreadPoolExecutor(1) as compressor:
        tar = _Tar(_Gzip(out, compressor), int(record.at.timestamp()))
        try:
            for member, cuts in zip(members, searchers.map(search, members), strict=True):
                tar.add(redactor.text(member.name), member, cuts)
        except BaseException:
            stop.set()
            raise
        redactions = dict(tar.redactions)
        manifest = _Member.of(contents.MANIFEST, contents.manifest(record, len(members), redactions))
        tar.add(manifest.name, manifest, search(manifest))
        tar.add(attestation.MEMBER, _Member.of(attestation.MEMBER, attestation.attest(signer, tar.digests)), [])
        size, digest = tar.close()
    return Bundle(record.name, size, digest, redactions, partial=bool(record.missing))


def _read(path: Path, size: int, stop: threading.Event) -> Iterator[bytes]:
    """Exactly the bytes that were there at first, so that nothing goes out that was not searched."""
    with open(path, "rb", opener=lambda name, flags: os.open(name, flags | os.O_NOFOLLOW)) as file:
        while size:
            if stop.is_set():
                raise CancelledError
            if not (chunk := file.read(min(size, _CHUNK))):
                raise OSError(0, "It shrank while it was read", str(path))
            size -= len(chunk)
            yield chunk


class _Gzip:
    def __init__(self, out: IO[bytes], thread: ThreadPoolExecutor) -> None:
        self._out, self._thread = out, thread
        self._deflate = isal_zlib.compressobj(_LEVEL, wbits=_GZIP)
        self._digest, self._size = hashlib.sha256(), 0
        self._busy: Future[None] | None = None

    def write(self, data: bytes) -> None:
        self._wait()
        if len(data) < _CHUNK // 8:  # Handing it over would take longer.
            self._compress(data)
        else:
            self._busy = self._thread.submit(self._compress, data)

    def close(self) -> tuple[int, str]:
        self._wait()
        self._emit(self._deflate.flush())
        self._out.flush()
        return self._size, self._digest.hexdigest()

    def _wait(self) -> None:
        if self._busy:
            self._busy.result()

    def _compress(self, data: bytes) -> None:
        self._emit(self._deflate.compress(data))

    def _emit(self, compressed: bytes) -> None:
        self._digest.update(compressed)
        self._size += self._out.write(compressed)


class _Tar:
    """tarfile makes the headers. Its own writer would copy each file in small reads, with no digest."""

    def __init__(self, out: _Gzip, mtime: int) -> None:
        self._out, self._mtime = out, mtime
        self.digests: dict[str, str] = {}
        self.redactions: Counter[str] = Counter()

    def add(self, name: str, member: _Member, cuts: list[Cut]) -> None:
        while name in self.digests:  # Two names can be the same once they are redacted.
            name += "~"
        header, digest = tarfile.TarInfo(name), hashlib.sha256()
        header.size = member.size + sum(len(cut.marker) - (cut.end - cut.start) for cut in cuts)
        header.mtime, header.mode = self._mtime, 0o600
        self._out.write(header.tobuf())
        for chunk in without(member.read(), cuts):
            self._out.write(chunk)
            digest.update(chunk)
        self._out.write(bytes(-header.size % tarfile.BLOCKSIZE))
        self.digests[name] = digest.hexdigest()
        self.redactions.update(cut.id for cut in cuts if cut.id)

    def close(self) -> tuple[int, str]:
        self._out.write(bytes(2 * tarfile.BLOCKSIZE))
        return self._out.close()
