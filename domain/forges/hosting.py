"""Which forge is a Workspace's Code Repository."""

from dataclasses import dataclass

from domain.forges.address import Address, Kind
from domain.forges.settings import KIND, URL
from domain.setup.scope import Scope
from domain.trackers import settings as tracker


@dataclass(frozen=True)
class Hosting:
    """`kind` is the override, or else what was detected. `address` is None for a local origin, or none at all."""

    has_origin: bool
    address: Address | None
    detected: Kind | None
    kind: Kind | None
    secret: str
    """The name of the Secret that a Forgejo is signed in to with."""
    secret_of_tracker: bool


def hosting(scope: Scope, origin: str | None) -> Hosting:
    address = Address.parse(scope[URL] or origin or "")
    shared = address and _on_the_tracker(scope, address)
    detected = "forgejo" if shared else address.kind if address else None
    secret = scope[tracker.FORGEJO_SECRET] if shared else tracker.FORGEJO_SECRET.default
    return Hosting(origin is not None, shared or address, detected, scope[KIND] or detected, secret, bool(shared))


def _on_the_tracker(scope: Scope, address: Address) -> Address | None:
    """The repository's address on the configured Forgejo tracker, if that is where it is.

    The tracker's URL has the port and the folder that an SSH origin lacks, and its token goes nowhere else.
    """
    site = scope[tracker.FORGEJO_URL] if scope[tracker.KIND] == "forgejo" else None
    there = Address.parse(f"{site}/{address.owner_and_name}") if site else None
    return there if there and address.host in (there.host, there.hostname) else None
