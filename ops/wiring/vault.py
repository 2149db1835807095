"""Secrets, for any feature that keeps one or redacts them."""

import os

from adapters import signing
from adapters.secrets import Secrets
from adapters.store.database import Pool
from ops.data_dir import DataDir
from processes.exports.vault import Vault


async def open_vault(data_dir: DataDir, pool: Pool) -> Vault:
    home = data_dir.path
    key_file = home / "secret.key"
    own = [key_file, data_dir.token, home / signing.FILE, home / "postgres.password"]
    return Vault(await Secrets.open(pool, key_file), own, os.environ)
