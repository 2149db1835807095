"""What one Task's job has at hand."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property

from adapters.archive import Folder
from domain.log import Event, Origin
from domain.setup.scope import Scope
from domain.tasks import guardrails
from domain.tasks.fold import TASK
from domain.tasks.state import Letter, Task
from domain.tasks.steps import Step
from processes.journal import Journal
from processes.surroundings import Surroundings
from processes.tasks import letters
from projections import spending
from projections.views import Views

ORIGIN = Origin("harmonic")


@dataclass(frozen=True)
class Desk:
    journal: Journal
    views: Views
    surroundings: Surroundings
    workspace: str
    task_id: int

    @cached_property
    def mark(self) -> str:
        return self.surroundings.mark(TASK.stream(self.task_id))

    @cached_property
    def folder(self) -> Folder:
        return self.surroundings.archive.of(self.workspace, self.task_id)

    async def now(self) -> tuple[Task, Scope]:
        task = await self.journal.load(TASK, self.task_id)
        return task, task.scope(await self.journal.setup())

    async def record(self, *events: Event) -> Task:
        return await self.journal.record(ORIGIN, TASK, self.task_id, events)

    async def redacted(self, said: str) -> str:
        """An agent's words, fit for an event. Do this before shortening them, which could cut a secret in two."""
        return said and await asyncio.to_thread((await self.surroundings.vault.for_the_log()).text, said)

    async def delivered(self, unread: Sequence[Letter]) -> None:
        if unread:
            await self.journal.run(ORIGIN, lambda work: letters.mark_delivered(work, unread))

    async def over_budget(self, resume_with: Step) -> Event | None:
        task, scope = await self.now()
        today = []
        if guardrails.day_budget(task, scope) != guardrails.Budget(None, None):
            async with self.views.read() as db:
                today = await spending.since(db, self.workspace, datetime.now(UTC).date())
        return guardrails.over_budget(task, scope, today, resume_with)
