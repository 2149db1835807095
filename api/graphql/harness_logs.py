"""The logs that a Task's agents kept for themselves."""

from urllib.parse import quote

import strawberry

from api.graphql.context import Info
from domain.archive import FROM_ARCHIVE
from domain.tasks.fold import TASK
from processes.harness_logs import harness_logs


@strawberry.type(description="A file that an agent kept of one Session, a Critic's included.")
class HarnessLog:
    name: str = strawberry.field(description="The Session's id, a slash, and the file's name.")
    url: str = strawberry.field(description="The path that serves its bytes.")
    archived_as: str | None = strawberry.field(description="Its newest copy among the Task's files.")
    from_archive: bool = strawberry.field(description="The agent's own file is gone, so `url` serves the copy.")
    note: str | None = strawberry.field(description="What to tell the reader when it is from the Archive.")


@strawberry.type
class Query:
    @strawberry.field
    async def harness_logs(self, info: Info, task: int) -> list[HarnessLog]:
        backend = info.context.backend
        logs = await harness_logs(
            await backend.journal.load(TASK, task), await backend.journal.setup(), backend.archive
        )
        return [
            HarnessLog(
                name=log.name,
                url=f"/tasks/{task}/harness-logs/{quote(log.name)}",
                archived_as=log.copy,
                from_archive=log.from_archive,
                note=FROM_ARCHIVE if log.from_archive else None,
            )
            for log in logs
        ]
