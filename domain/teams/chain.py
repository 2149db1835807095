"""Linking receipts, and folds of memory, each to the one before by its hash."""

from hashlib import sha256

import msgspec


def link(previous: str, item: object) -> str:
    """The hash of `item` in its place. It is the same after a round trip through the log."""
    plain = msgspec.json.decode(msgspec.json.encode(item))
    return sha256(previous.encode() + b"\0" + msgspec.json.encode(plain, order="sorted")).hexdigest()
