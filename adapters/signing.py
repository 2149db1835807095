"""The instance's Ed25519 key. It lives in the data directory and never enters the database."""

import hmac
import os
from contextlib import suppress
from pathlib import Path
from tempfile import NamedTemporaryFile

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from domain.audit.seal import KEY_PREFIX
from domain.errors import NeedsOperatorError, NotFoundError

FILE = "signing.key"


class InstanceKey:
    def __init__(self, private: Ed25519PrivateKey) -> None:
        self._private = private
        self.public_key = KEY_PREFIX + private.public_key().public_bytes_raw().hex()

    @classmethod
    def read(cls, data_dir: Path) -> "InstanceKey":
        path = data_dir / FILE
        try:
            return cls(Ed25519PrivateKey.from_private_bytes(bytes.fromhex(path.read_text())))
        except FileNotFoundError:
            raise NotFoundError(f"There is no {path}. Name the data directory that Harmonic ran on.") from None
        except ValueError:
            raise NeedsOperatorError(f"{path} is damaged. Put it back from a backup.") from None

    @classmethod
    def open(cls, data_dir: Path) -> "InstanceKey":
        """The key, made now if there is none: whole, for the owner alone, and never over another."""
        if not (data_dir / FILE).exists():
            with NamedTemporaryFile("w", dir=data_dir, prefix=f".{FILE}.") as draft, suppress(FileExistsError):
                draft.write(Ed25519PrivateKey.generate().private_bytes_raw().hex() + "\n")
                draft.flush()
                os.fsync(draft.fileno())
                os.link(draft.name, data_dir / FILE)
        return cls.read(data_dir)

    def sign(self, message: bytes) -> bytes:
        return self._private.sign(message)

    def derive(self, purpose: str) -> bytes:
        """A secret for one purpose, which gives nothing of the key away."""
        return hmac.digest(self._private.private_bytes_raw(), purpose.encode(), "sha256")
