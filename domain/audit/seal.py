"""Sealing: a statement, signed for one purpose, that anyone with the public key can check."""

import re
from typing import Protocol, TypeVar

import msgspec
from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

from domain.errors import InvalidError, RefusedError

T = TypeVar("T")

KEY_PREFIX = "ed25519:"


class Signer(Protocol):
    @property
    def public_key(self) -> str: ...

    def sign(self, message: bytes) -> bytes: ...


class BrokenSealError(RefusedError):
    """Its message says what is wrong with the seal, and leaves it to the caller to say whose seal it is."""


class _Sealed(msgspec.Struct, forbid_unknown_fields=True):
    """`key` only helps to word a refusal. Whoever checks a seal brings the key that they trust."""

    purpose: str
    key: str
    signature: bytes
    statement: msgspec.Raw


def seal(signer: Signer, purpose: str, statement: object) -> bytes:
    """One line of JSON. The purpose is signed too, so a seal made for one thing cannot stand in for another."""
    said = msgspec.json.encode(statement)
    sealed = _Sealed(purpose, signer.public_key, signer.sign(_message(purpose, said)), msgspec.Raw(said))
    return msgspec.json.encode(sealed) + b"\n"


def unseal(public_key: str, purpose: str, sealed: bytes, kind: type[T]) -> T:
    trusted = Ed25519PublicKey.from_public_bytes(bytes.fromhex(read_key(public_key).removeprefix(KEY_PREFIX)))
    try:
        held = msgspec.json.decode(sealed, type=_Sealed)
        if held.key != read_key(public_key):
            raise BrokenSealError("it was signed with another key")
        if held.purpose != purpose:
            raise BrokenSealError("it was signed for another purpose")
        trusted.verify(held.signature, _message(purpose, bytes(held.statement)))
        return msgspec.json.decode(held.statement, type=kind)
    except InvalidSignature:
        raise BrokenSealError("its signature does not match what it says") from None
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        raise BrokenSealError("it cannot be read") from None


def read_key(text: str) -> str:
    """A public key as Harmonic writes it, from one as a person may have copied it."""
    digits = "".join(text.split()).lower().removeprefix(KEY_PREFIX)
    if not re.fullmatch("[0-9a-f]{64}", digits):
        raise InvalidError(f"A public key is {KEY_PREFIX} and 64 hex digits. `harmonic audit key` prints one.")
    return KEY_PREFIX + digits


def _message(purpose: str, statement: bytes) -> bytes:
    return b"harmonic\0%b\0%b" % (purpose.encode(), statement)
