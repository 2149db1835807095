"""Which unfinished Tasks wait for which."""

from projections.projection import Database, rows


async def links(db: Database, workspace: str | None, limit: int) -> list[tuple[int, int]]:
    """Pairs of a blocker and the Task that waits for it, oldest Task first."""
    query = """SELECT blocker, task FROM blockers JOIN board ON id = task
        WHERE workspace = coalesce(%s, workspace) ORDER BY task, blocker LIMIT %s"""
    return [(blocker, task) for blocker, task in await rows(db, query, [workspace, limit])]
