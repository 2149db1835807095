"""Chains each commit to the last, and keeps the signed checkpoint where the database cannot reach it."""

import logging
import os
from collections.abc import Callable, Sequence
from pathlib import Path

from eventsourcing.persistence import StoredEvent

from adapters import signing
from adapters.signing import InstanceKey
from domain.audit.chain import GENESIS, Chain, Checkpoint, Link
from domain.audit.seal import BrokenSealError
from domain.errors import NeedsOperatorError

logger = logging.getLogger(__name__)

FILE = "checkpoint.json"


def chain_of(key: InstanceKey) -> Chain:
    return Chain(key.derive("chain"))


def last_checkpoint(data_dir: Path) -> bytes | None:
    path = data_dir / FILE
    return path.read_bytes() if path.exists() else None


class Notary:
    """It chains on only from what it can vouch for. After a truncated, forged or rewritten tail it goes on from
    the checkpoint, which leaves a gap or a break that no later signature covers up."""

    def __init__(self, data_dir: Path, newest: Link | None, link_at: Callable[[int], Link | None]) -> None:
        self._path, self.sealed = data_dir / FILE, last_checkpoint(data_dir)
        if self.sealed and not (lost := data_dir / signing.FILE).exists():
            fix = f"Put it back from a backup, or delete {FILE} to go on with a log that no longer verifies."
            raise NeedsOperatorError(f"{lost} is missing. {fix}")
        self.key = InstanceKey.open(data_dir)
        self._chain = chain_of(self.key)
        signed = self._signed()
        self.position, self._hash = signed.position, bytes.fromhex(signed.hash)
        there = link_at(signed.position)
        self.doubts = (there.hash if there else GENESIS) != self._hash
        if newest and (self.doubts or not self._chain.wrote(newest, newest.position)):
            self.doubts, self.position = True, max(self.position, newest.position)
        elif newest:
            self.committed(newest)

    def _signed(self) -> Checkpoint:
        try:
            if self.sealed is not None:
                return Checkpoint.unsealed(self.key.public_key, self.sealed)
        except BrokenSealError as error:
            logger.warning("%s is of no use, as %s.", self._path, error)
        return Checkpoint(0, GENESIS.hex())

    def link(self, events: Sequence[StoredEvent]) -> list[Link]:
        links, previous = [], self._hash
        for position, e in enumerate(events, self.position + 1):
            link = self._chain.link(previous, position, str(e.originator_id), e.originator_version, e.topic, e.state)
            links.append(link)
            previous = link.hash
        return links

    def committed(self, last: Link) -> None:
        """The file is written after the commit, in place and without waiting for the disk. So a power cut can
        leave it behind the log, which does no harm, and never ahead of it."""
        self.position, self._hash = last.position, last.hash
        self.sealed = Checkpoint(last.position, last.hash.hex()).sealed(self.key)
        try:
            with os.fdopen(os.open(self._path, os.O_WRONLY | os.O_CREAT, 0o600), "wb", buffering=0) as file:
                file.truncate(file.write(self.sealed))
        except OSError as error:
            logger.warning("%s cannot be written (%s), and falls behind the log.", self._path, error.strerror)
