"""Verifying the log and the Archive. It needs no running service, and writes nothing."""

import asyncio
from collections.abc import Callable, Mapping
from itertools import islice

from adapters.archive import Archive
from adapters.audit.files import Inventory
from adapters.audit.receipts import Receipts
from adapters.signing import InstanceKey
from adapters.store import links, notary
from domain.audit.chain import Checkpoint
from domain.audit.inspection import Inspection
from domain.audit.report import MAX_FINDINGS, Finding, Report
from domain.audit.seal import BrokenSealError, read_key

_OURS = f"The data directory's {notary.FILE}"


class Audit:
    def __init__(
        self, conninfo: str, key: InstanceKey, archive: Archive, checkpoint: Callable[[], bytes | None]
    ) -> None:
        self._conninfo, self._chain, self._archive = conninfo, notary.chain_of(key), archive
        self.public_key, self.checkpoint = key.public_key, checkpoint
        self._one_at_a_time = asyncio.Lock()

    async def verify(self, key: str | None = None, earlier: str | None = None) -> Report:
        """`key` must have signed the checkpoints. `earlier` is a checkpoint that the reader kept."""
        trusted = self.public_key if key is None else read_key(key)
        async with self._one_at_a_time:
            # Taken before the log is read, so that it cannot be ahead of what is read.
            sealed = {_OURS: self.checkpoint()}
            if earlier is not None:
                sealed["The checkpoint given"] = earlier.encode(errors="replace")
            return await asyncio.to_thread(self._verify, trusted, sealed)

    def _verify(self, trusted: str, sealed: Mapping[str, bytes | None]) -> Report:
        checkpoints, findings = {}, []
        for name, text in sealed.items():
            try:
                if text is None:
                    raise BrokenSealError("it is missing")
                checkpoints[name] = Checkpoint.unsealed(trusted, text)
            except BrokenSealError as error:
                findings.append(Finding("signature", f"{name} cannot be trusted: {error}."))

        inspection, inventory = Inspection(self._chain, list(checkpoints.values())), Inventory(self._archive)
        receipts = Receipts(trusted)
        for link in links.every(self._conninfo):
            if inspection.admits(link):
                inventory.note(link)
                receipts.note(link)
        findings += inspection.finish()
        findings += receipts.findings[:MAX_FINDINGS]

        files, faults = len(inventory), list(inventory.check())
        for link in links.every(self._conninfo, inspection.reached) if faults else ():  # Pruning may have gone on.
            if self._chain.wrote(link, link.position):
                inventory.note(link)
        findings += islice((fault for fault in faults if not inventory.excuses(fault)), MAX_FINDINGS)
        return Report(
            not findings, trusted, inspection.events, files, checkpoints.get(_OURS), findings, inventory.pruned
        )
