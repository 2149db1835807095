"""The last member of an Export: the SHA-256 of every other member, signed."""

from collections.abc import Mapping

from domain.audit.seal import Signer, seal, unseal
from domain.log import Value

MEMBER = "attestation.json"
"""Its file name. It may stand in a folder, beside the manifest."""

_PURPOSE = "export"


class _Statement(Value, frozen=True):
    sha256: dict[str, str]


def attest(signer: Signer, digests: Mapping[str, str]) -> bytes:
    """The member's bytes. `digests` has the hex SHA-256 of each other file, by its whole name in the tar."""
    return seal(signer, _PURPOSE, _Statement(dict(digests)))


def attested(public_key: str, member: bytes) -> dict[str, str]:
    return unseal(public_key, _PURPOSE, member, _Statement).sha256
