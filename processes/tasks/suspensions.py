"""Lifting a suspension when its time is up."""

from datetime import UTC, datetime

from adapters.store.jobs import Job
from domain.log import Origin
from domain.setup import commands
from domain.setup.state import INSTANCE, SETUP, WorkSuspended
from processes.journal import Journal


class LiftJob:
    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self.job = Job("lift-suspension", self.run)
        journal.on(WorkSuspended, self.job, lambda _, event: {"until": event.suspension.until.isoformat()})

    async def run(self, until: str, tries: int) -> float | None:
        if (left := (datetime.fromisoformat(until) - datetime.now(UTC)).total_seconds()) > 0:
            return left
        await self._journal.run(
            Origin("harmonic"), lambda work: work.decide(SETUP, INSTANCE, commands.lift_due, work.now)
        )
        return None
