"""A request by an agent to create a Task."""

from dataclasses import dataclass, field
from typing import cast

from domain.access import drafts
from domain.tasks.fold import TASK
from processes.journal import R, Unit, Work
from processes.requests import Request


@dataclass(frozen=True)
class DraftRequest(Request):
    """It is counted in the unit that creates the Task, so neither a restart nor calls at once get past the bound."""

    author: int = field(kw_only=True)

    async def send(self, unit: Unit[R]) -> R:
        async def counted(work: Work) -> R:
            task, created = await work.load(TASK, self.author), await unit(work)
            await work.decide(drafts.DRAFTS, f"{task.id}-{task.attempt.number}", drafts.write, task, cast(int, created))
            return created

        return await super().send(counted)
