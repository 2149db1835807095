"""GraphQL queries, whose failures come with status 200."""

from collections.abc import AsyncIterator, Callable, Mapping
from typing import Generic, TypeVar

from msgspec import Struct

from adapters.hosted.client import MAX_PAGES, Client
from domain.errors import NeedsOperatorError, UnavailableError

T = TypeVar("T")
N = TypeVar("N")

ENDPOINT = "../graphql"
"""From /api/v3/ and /api/v4/ this leads to /api/graphql, and from api.github.com's root to /graphql."""


class Node(Struct, rename="camel"):
    pass


class PageInfo(Node):
    has_next_page: bool = False
    end_cursor: str | None = None


class Connection(Node, Generic[N]):
    """A node is null where the account may not see it."""

    nodes: list[N | None]
    page_info: PageInfo | None = None


class _Answer(Struct, Generic[T]):
    data: T


class _Problems(Struct):
    errors: list[object] | None = None


async def query(client: Client, text: str, variables: Mapping[str, object], shape: type[T]) -> T:
    """All of the answer, or an error."""
    reply = await client.send("POST", ENDPOINT, {"query": text, "variables": variables})
    if reply.read(_Problems).errors:
        raise UnavailableError(f"{client.name} failed on a GraphQL query: {reply.message}")
    return reply.read(_Answer[shape]).data  # type: ignore[valid-type]


async def paged(
    client: Client, text: str, variables: Mapping[str, object], shape: type[T], info: Callable[[T], PageInfo | None]
) -> AsyncIterator[T]:
    """The query takes its cursor as `$after`."""
    after = None
    for _ in range(MAX_PAGES):
        yield (data := await query(client, text, {**variables, "after": after}, shape))
        if not ((page := info(data)) and page.has_next_page):
            return
        after = page.end_cursor
    raise NeedsOperatorError(f"{client.name} lists more than {MAX_PAGES} pages, which is too many.")
