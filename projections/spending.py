"""Tokens by Workspace and day (UTC). Dollars are worked out on reading, so that a new price covers old work."""

from collections import defaultdict
from datetime import date

import msgspec
from msgspec.structs import astuple, replace

from domain.conversations import events as chat
from domain.costs import Spend
from domain.tasks.events import TokensUsed
from domain.usage import Tokens
from projections.projection import Database, Page, Projection, insert, rows

_COUNTS = Tokens.__struct_fields__
_SCHEMA = f"""
CREATE TABLE spending (
    workspace text,
    day date,
    kind text,      -- a Spend as JSON, less its amount
    {" bigint NOT NULL, ".join(_COUNTS)} bigint NOT NULL,
    PRIMARY KEY (workspace, day, kind)
);
"""
_ADD = "ON CONFLICT (workspace, day, kind) DO UPDATE SET " + ", ".join(
    f"{c} = spending.{c} + excluded.{c}" for c in _COUNTS
)


async def _fold(db: Database, page: Page) -> None:
    totals: dict[tuple[str, date, str], Tokens] = defaultdict(Tokens)
    used = [(task.workspace, e.at, e.event.spend) for e, _, task in page.changes if isinstance(e.event, TokensUsed)]
    used += [(e.event.workspace, e.at, e.event.spend) for e in page.entries if isinstance(e.event, chat.TokensUsed)]
    for workspace, at, spend in used:
        kind = msgspec.json.encode(replace(spend, tokens=spend.tokens and Tokens())).decode()
        totals[workspace, at.date(), kind] += spend.tokens or Tokens()
    columns = ("workspace", "day", "kind", *_COUNTS)
    records = [dict(zip(columns, (*key, *astuple(tokens)), strict=True)) for key, tokens in totals.items()]
    await insert(db, "spending", records, _ADD)


async def since(db: Database, workspace: str, day: date | None) -> list[Spend]:
    return [spend for _, spend in await by_day(db, workspace, day or date.min, date.max)]


async def by_day(db: Database, workspace: str | None, first: date, last: date) -> list[tuple[date, Spend]]:
    """With no Workspace, for all."""
    sums = ", ".join(f"sum({count})::bigint" for count in _COUNTS)
    query = f"""SELECT day, kind, {sums} FROM spending
        WHERE day BETWEEN %s AND %s AND workspace = coalesce(%s, workspace) GROUP BY 1, 2 ORDER BY 1, 2"""
    found = [
        (day, msgspec.json.decode(kind, type=Spend), counts)
        for day, kind, *counts in await rows(db, query, [first, last, workspace])
    ]
    return [(day, replace(spend, tokens=spend.tokens and Tokens(*counts))) for day, spend, counts in found]


PROJECTION = Projection("spending", version=2, schema=_SCHEMA, fold=_fold)
