"""Secrets, for any feature that keeps one or redacts them."""

import os

from adapters import signing
from adapters.secrets import Secrets
from ops.wiring.parts import Parts
from processes.exports.vault import Vault


async def open_vault(parts: Parts) -> Vault:
    home = parts.data_dir.path
    key_file = home / "secret.key"
    own = [key_file, parts.data_dir.token, home / signing.FILE, home / "postgres.password"]
    return Vault(await Secrets.open(parts.durable, key_file), own, os.environ)
