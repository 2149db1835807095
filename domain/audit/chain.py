"""The hash chain through the log, and the signed checkpoints on it."""

from hashlib import blake2b, sha256
from typing import NamedTuple

from domain.audit.seal import Signer, seal, unseal
from domain.log import Value

GENESIS = bytes(32)

_PURPOSE = "checkpoint"


class Link(NamedTuple):
    """An event as it is stored. Anyone can work out `hash`, and only the holder of the instance key `mac`."""

    position: int
    stream: str
    version: int
    topic: str
    state: bytes
    hash: bytes
    mac: bytes

    @property
    def digest(self) -> bytes:
        return _digest(self.stream, self.version, self.topic, self.state)

    def follows(self, previous: bytes) -> bool:
        return self.hash == _hash(previous, self.position, self.digest)


class Chain:
    """The MAC is what tells the very event at which a chain was worked out again without the key, and tells
    a forged tail from the last commit before a crash. A signature on every event would cost fifty times more."""

    def __init__(self, secret: bytes) -> None:
        self._secret = secret

    def link(self, previous: bytes, position: int, stream: str, version: int, topic: str, state: bytes) -> Link:
        digest = _digest(stream, version, topic, state)
        chained = _hash(previous, position, digest)
        return Link(position, stream, version, topic, state, chained, self._mac(position, digest, chained))

    def wrote(self, link: Link, at: int) -> bool:
        """Whether this instance wrote this event at that position."""
        return link.mac == self._mac(at, link.digest, link.hash)

    def _mac(self, position: int, digest: bytes, chained: bytes) -> bytes:
        return blake2b(b"%d\0%b%b" % (position, digest, chained), key=self._secret, digest_size=16).digest()


def _digest(stream: str, version: int, topic: str, state: bytes) -> bytes:
    return sha256(f"{stream}\0{version}\0{topic}\0".encode() + state).digest()


def _hash(previous: bytes, position: int, digest: bytes) -> bytes:
    return sha256(b"%b%d\0%b" % (previous, position, digest)).digest()


class Checkpoint(Value, frozen=True):
    """The log reached `position`, where its chain had this hash, in hex."""

    position: int
    hash: str

    def sealed(self, signer: Signer) -> bytes:
        return seal(signer, _PURPOSE, self)

    @classmethod
    def unsealed(cls, public_key: str, sealed: bytes) -> "Checkpoint":
        return unseal(public_key, _PURPOSE, sealed, cls)
