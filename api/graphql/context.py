"""What every resolver has at hand, and the scalars and paging that every noun shares."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any, Generic, NewType, TypeVar

import strawberry

from api.access import OPERATOR, Access, Caller
from api.backend import Backend
from domain.errors import ForbiddenError
from processes.requests import Request
from projections.projection import Slice

Node = TypeVar("Node")
Row = TypeVar("Row")

Position = NewType("Position", int)
Json = NewType("Json", object)

Key = Annotated[
    str | None, strawberry.argument(description="Send the same key again, and the change is not made twice.")
]


@dataclass
class Context:
    backend: Backend
    access: Access
    caller: Caller | None
    base_url: str
    connection_params: Any = None


Info = strawberry.Info[Context, None]


_ONLY_THE_OPERATOR = ("addKey", "revokeKey", "setPassword", "clearPassword", "createSignInLink")
"""With these, a key could give itself a way in that outlives its revocation."""


def request(info: Info, key: str | None) -> Request:
    """Every mutation starts here."""
    context = info.context
    assert context.caller
    if info.field_name in _ONLY_THE_OPERATOR and context.caller.actor != OPERATOR:
        raise ForbiddenError("An API key cannot change who has access. Use operator.token, or the console.")
    if key is None:
        return Request(context.backend.journal, context.caller.actor)
    # No quick hash of the password may be stored, not even a keyed one.
    arguments = getattr(info.selected_fields[0], "arguments", {}) | {"password": None}
    fingerprint = context.access.fingerprint(f"{info.field_name}{arguments!a}")
    return Request(context.backend.journal, context.caller.actor, key, fingerprint)


@strawberry.type
class PageInfo:
    has_next_page: bool
    has_previous_page: bool
    start_cursor: str | None
    end_cursor: str | None


@strawberry.type
class Edge(Generic[Node]):
    cursor: str
    node: Node


@strawberry.type
class Connection(Generic[Node]):
    edges: list[Edge[Node]]
    nodes: list[Node]
    page_info: PageInfo


def connection(rows: Slice[Row], after: str | None, node: Callable[[Row], Node]) -> Connection[Node]:
    edges = [Edge(cursor=cursor, node=node(row)) for cursor, row in rows.edges]
    page = PageInfo(
        has_next_page=rows.more,
        has_previous_page=after is not None,
        start_cursor=edges[0].cursor if edges else None,
        end_cursor=edges[-1].cursor if edges else None,
    )
    return Connection(edges=edges, nodes=[edge.node for edge in edges], page_info=page)
