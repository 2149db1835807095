"""Secrets, for any feature that keeps one or redacts them."""

from adapters.secrets import Secrets
from ops.wiring.parts import Parts
from processes.exports.vault import Vault


async def open_vault(parts: Parts) -> Vault:
    return Vault(await Secrets.open(parts.durable, parts.data_dir.path / "secret.key"))
