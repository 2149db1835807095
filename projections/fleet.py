"""Which Tasks agents were at work on, and which hold a worktree. Queries alone, over the other read models."""

from datetime import datetime

from domain.tasks.events import AttemptStarted, WorktreeLeased, WorktreeReleased
from domain.tasks.state import Task
from projections import events, tasks
from projections.projection import Database, rows


async def attempted(db: Database, workspace: str | None, since: datetime, until: datetime, limit: int) -> list[Task]:
    """A Task once for each of its Attempts that may have run in that time, the latest first."""
    query = """SELECT e.task FROM event_index e JOIN archives a USING (task) JOIN tasks t ON t.id = e.task
        WHERE e.type = %s AND e.position <= %s AND (t.position > %s OR NOT a.ended)
            AND a.workspace = coalesce(%s, a.workspace)
        ORDER BY e.position DESC LIMIT %s"""
    low, high = await events.position_at(db, since), await events.position_at(db, until)
    found = await rows(db, query, [AttemptStarted.topic(), high, low, workspace, limit], plan_anew=True)
    held = await tasks.by_id(db, {task_id for (task_id,) in found})
    return [held[task_id] for (task_id,) in found]


async def with_worktrees(db: Database, workspace: str | None, limit: int) -> list[Task]:
    """The newest first."""
    query = """SELECT task FROM event_index JOIN archives USING (task)
        WHERE type IN (%(leased)s, %(released)s) AND workspace = coalesce(%(workspace)s, workspace)
        GROUP BY task HAVING max(position) FILTER (WHERE type = %(leased)s) = max(position)
        ORDER BY task DESC LIMIT %(limit)s"""
    asked = {"leased": WorktreeLeased.topic(), "released": WorktreeReleased.topic(), "workspace": workspace}
    ids = [task_id for (task_id,) in await rows(db, query, asked | {"limit": limit})]
    held = await tasks.by_id(db, ids)
    return [held[task_id] for task_id in ids if held[task_id].worktree]
