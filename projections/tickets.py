"""Which Task mirrors which issue, and which Tasks are Epics."""

from domain.tasks.events import EpicFormed
from projections.projection import Database, Page, Projection, insert, rows

_SCHEMA = """
CREATE TABLE tickets (workspace text, source text, ref text, task int NOT NULL, open bool NOT NULL,
    PRIMARY KEY (workspace, source, ref));
CREATE TABLE epics (task int PRIMARY KEY, workspace text NOT NULL);
"""


async def _fold(db: Database, page: Page) -> None:
    tickets = [
        {"workspace": task.workspace, "source": ticket.source, "ref": ticket.ref, "task": task.id, "open": still_open}
        for _, before, task in page.tasks
        if (ticket := task.ticket) and (not before or (before.ticket, before.deleted) != (ticket, task.deleted))
        for still_open in [ticket.open and not task.deleted]
    ]
    await insert(db, "tickets", tickets, "ON CONFLICT (workspace, source, ref) DO UPDATE SET open = excluded.open")
    formed = [task for entry, _, task in page.changes if isinstance(entry.event, EpicFormed)]
    await insert(db, "epics", [{"task": task.id, "workspace": task.workspace} for task in formed])


async def known(db: Database, workspace: str, source: str) -> tuple[dict[str, int], set[str]]:
    """The Task of every issue ever mirrored, and the issues that were open when last seen."""
    found = await rows(
        db, "SELECT ref, task, open FROM tickets WHERE workspace = %s AND source = %s", [workspace, source]
    )
    return {ref: task for ref, task, _ in found}, {ref for ref, _, is_open in found if is_open}


async def epics(db: Database, workspace: str | None, before: int | None, limit: int) -> list[int]:
    """Newest first."""
    query = """SELECT task FROM epics JOIN board ON id = task
        WHERE epics.workspace = coalesce(%s, epics.workspace) AND task < coalesce(%s, task + 1)
        ORDER BY task DESC LIMIT %s"""
    return [task for (task,) in await rows(db, query, [workspace, before, limit])]


PROJECTION = Projection("tickets", version=1, schema=_SCHEMA, fold=_fold)
