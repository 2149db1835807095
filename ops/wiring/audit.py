"""Wiring for audit."""

import logging

from domain.tasks.fold import TASK
from ops.wiring.parts import Parts
from processes.audit import Audit
from processes.managers import Health

logger = logging.getLogger(__name__)

_DOUBT = "The end of the log is not as this instance left it. `harmonic audit verify` says what changed."


async def wire(parts: Parts) -> Audit:
    notary, archive = parts.log.notary, parts.surroundings.archive
    parts.journal.taken[TASK.kind] = lambda: archive.highest(TASK.kind)
    if notary.doubts:
        logger.error(_DOUBT)
        parts.supervisor.health["audit"] = Health("audit", error=_DOUBT)
    return Audit(parts.log.conninfo, notary.key, archive, lambda: notary.sealed)
