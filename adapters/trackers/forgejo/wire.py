"""The parts of Forgejo's answers that Harmonic reads, and how its lists are paged."""

from datetime import datetime
from typing import Any, TypeVar

from msgspec import Struct

from adapters.hosted.client import MAX_PAGES, Client, Params
from domain.errors import NeedsOperatorError, UnavailableError

PAGE = 50
_TRIES = 3


class Row(Struct):
    id: int


class User(Struct):
    login: str
    full_name: str = ""


class Label(Struct):
    name: str


class Home(Struct):
    full_name: str


class Milestone(Row):
    title: str
    state: str
    description: str | None = None


class Issue(Row):
    number: int
    title: str
    state: str
    updated_at: datetime
    html_url: str = ""
    body: str | None = None
    user: User | None = None
    labels: list[Label] | None = None
    assignees: list[User] | None = None
    milestone: Milestone | None = None
    repository: Home | None = None


class Comment(Row):
    """Also a row of the timeline, where a label's `body` is 1 when it was added."""

    created_at: datetime
    body: str = ""
    type: str = "comment"
    user: User | None = None
    label: Label | None = None


R = TypeVar("R", bound=Row)


async def counted(client: Client, path: str, row: type[R], params: Params) -> list[R]:
    """A list that tells its length. It is read again if it shrinks meanwhile, as a row may have slipped between pages.

    The server caps `limit` in silence, and its Link header has the address that it believes it has.
    """
    for _ in range(_TRIES):
        rows: dict[int, R] = {}
        totals: list[int] = []
        for page in range(1, MAX_PAGES):
            reply = await client.send("GET", path, params={**params, "limit": PAGE, "page": page})
            some: list[R] = reply.read(_list_of(row)) or []
            rows |= {one.id: one for one in some}
            totals += [int(total)] if (total := reply.headers.get("x-total-count", "")).isdecimal() else []
            if not some or (totals and len(rows) >= totals[-1]):
                break
        else:
            raise NeedsOperatorError(f"{client.name} lists more than {MAX_PAGES} pages for {path}, which is too many.")
        if totals == sorted(totals) and len(rows) >= min(totals, default=0):
            return list(rows.values())
    raise UnavailableError(f"{client.name} gave only a part of {path}. Harmonic will try again.")


async def uncounted(client: Client, path: str, row: type[R]) -> list[R]:
    """A list with neither a Link nor a true total, which some endpoints give whole whatever page is asked for."""
    rows: dict[int, R] = {}
    for page in range(1, MAX_PAGES):
        before = len(rows)
        some: list[R] | None = await client.get(path, _list_of(row), {"page": page} if page > 1 else None)
        rows |= {one.id: one for one in some or ()}
        if len(rows) == before:
            break
    return list(rows.values())


def _list_of(row: type[Row]) -> Any:
    """An empty list may come as null."""
    return list[row] | None  # type: ignore[valid-type]
