"""Each Task's Exports, and their rows on its timeline."""

import msgspec

from domain.exports.export import Export, ExportEvent, evolve
from domain.exports.narration import narrate
from domain.exports.retention import ArchiveEvent
from projections import timeline
from projections.projection import Database, Page, Projection, Slice, cursor, insert, page_size, rows

_SCHEMA = f"""
CREATE TABLE exports (id int PRIMARY KEY, task int NOT NULL, status text NOT NULL, export json NOT NULL);
CREATE INDEX ON exports (task, id);
-- {msgspec.json.schema(Export)!a}
"""
_decode = msgspec.json.Decoder(Export).decode


async def _fold(db: Database, page: Page) -> None:
    own = [(entry, entry.event) for entry in page.entries if isinstance(entry.event, ExportEvent | ArchiveEvent)]
    if not own:
        return
    steps = [(int(entry.key), event, entry.at) for entry, event in own if isinstance(event, ExportEvent)]
    found = await rows(db, "SELECT id, export::text FROM exports WHERE id = ANY(%b::int[])", [[s[0] for s in steps]])
    exports = {number: _decode(text) for number, text in found}
    for number, step, at in steps:
        exports[number] = evolve(exports.get(number), step, at)  # type: ignore[arg-type]
    records = [{"id": e.id, "task": e.task_id, "status": e.status, "export": e} for e in exports.values()]
    replacing = "ON CONFLICT (id) DO UPDATE SET status = excluded.status, export = excluded.export"
    await insert(db, "exports", records, replacing)
    await timeline.add(db, [(event.task_id, entry, row) for entry, event in own if (row := narrate(event))])


async def of(db: Database, task_id: int, first: int, after: str | None = None) -> Slice[Export]:
    """Newest first."""
    query = "SELECT id, export::text FROM exports WHERE task = %b::bigint AND id < %b::bigint ORDER BY id DESC LIMIT %s"
    found = await rows(db, query, [task_id, cursor(after) or 2**31, page_size(first) + 1])
    return Slice.of(((number, _decode(text)) for number, text in found), first)


PROJECTIONS = (Projection("exports", version=1, schema=_SCHEMA, fold=_fold),)
