"""The last member of an Export: the SHA-256 of every other member, signed."""

from collections.abc import Mapping, Sequence

from domain.audit.report import Finding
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


def compare(signed: Mapping[str, str], found: Sequence[tuple[str, str | None]]) -> list[Finding]:
    """`found` is each other member with its SHA-256, or None if it is not a plain file."""
    findings = []
    left = dict(signed)
    for name, digest in found:
        if name not in left:
            findings.append(Finding("file_added", f"{name} was added to the Export.", file=name))
        elif left.pop(name) != digest:
            findings.append(
                Finding("file_altered", f"{name} was altered: its SHA-256 is not the signed one.", file=name)
            )
    return findings + [Finding("file_missing", f"{name} was removed from the Export.", file=name) for name in left]
