"""Which forge is a Workspace's Code Repository."""

from dataclasses import dataclass

from domain.forges.address import Address, Kind
from domain.forges.settings import KIND, URL
from domain.setup.scope import Scope


@dataclass(frozen=True)
class Hosting:
    """`kind` is the override, or else what was detected. `address` is None for a local origin, or none at all."""

    has_origin: bool
    address: Address | None
    detected: Kind | None
    kind: Kind | None


def hosting(scope: Scope, origin: str | None) -> Hosting:
    address = Address.parse(scope[URL] or origin or "")
    detected = address.kind if address else None
    return Hosting(origin is not None, address, detected, scope[KIND] or detected)
