"""The whole schema, and how errors leave it."""

import logging
from typing import Any

import strawberry
from graphql import GraphQLError
from strawberry.extensions import ParserCache, ValidationCache
from strawberry.schema.config import StrawberryConfig
from strawberry.tools import merge_types

from api.graphql import (
    access,
    audit,
    board,
    conversations,
    doctor,
    epics,
    events,
    exports,
    forges,
    harness_logs,
    notifications,
    prompts,
    service,
    setup,
    stats,
    steering,
    task_commands,
    teams,
    trackers,
)
from api.graphql.context import Json, Position
from domain.errors import HarmonicError

logger = logging.getLogger(__name__)


class _Schema(strawberry.Schema):
    def process_errors(self, errors: list[GraphQLError], execution_context: Any = None) -> None:
        """Give each error a stable code. What went wrong inside is for the service's log alone."""
        for error in errors:
            cause, code = error.original_error, "INVALID"
            if isinstance(cause, HarmonicError):
                code = cause.code
            elif cause and error.path and not isinstance(cause, GraphQLError):
                logger.error("%s failed", error.path, exc_info=cause)
                code, error.message = ("INTERNAL", f"Harmonic failed ({type(cause).__name__}). Its log has more.")
            error.extensions = {**(error.extensions or {}), "code": code}


def _position(value: object) -> int:
    if isinstance(value, bool) or not isinstance(value, int) or not 0 <= value < 2**63:
        raise GraphQLError("A Position is a whole number from 0 up.")
    return value


_SCALARS: dict[object, Any] = {
    Position: strawberry.scalar(
        name="Position", description="A place in the log: a 64-bit integer.", serialize=int, parse_value=_position
    ),
    Json: strawberry.scalar(name="JSON", description="Any JSON value."),
}

_NOUNS = (
    board,
    task_commands,
    steering,
    teams,
    conversations,
    epics,
    setup,
    prompts,
    trackers,
    forges,
    events,
    audit,
    exports,
    notifications,
    stats,
    access,
    doctor,
    harness_logs,
    service,
)


def _root(name: str) -> type:
    return merge_types(name, tuple(getattr(noun, name) for noun in _NOUNS if hasattr(noun, name)))


schema = _Schema(
    query=_root("Query"),
    mutation=_root("Mutation"),
    subscription=_root("Subscription"),
    extensions=[ParserCache, ValidationCache],
    config=StrawberryConfig(scalar_map=_SCALARS),
)
