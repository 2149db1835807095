"""What a page is asked in its address, and what it asks GraphQL in turn, with no HTTP in between."""

from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from starlette.requests import Request

from api.backend import Backend
from api.graphql.schema import schema
from domain.errors import InvalidError


@dataclass(frozen=True)
class _Reader:
    """All that a query needs of its context."""

    backend: Backend


async def ask(backend: Backend, query: str, /, **variables: object) -> dict[str, Any]:
    """The answer's `data`, and `when`, with which a template reads its times."""
    answer = await schema.execute(query, variables, _Reader(backend))
    for error in answer.errors or ():
        raise error.original_error if error.path and error.original_error else InvalidError(error.message)
    return {**(answer.data or {}), "when": datetime.fromisoformat}


def number_in(request: Request, name: str) -> int | None:
    text = request.query_params.get(name, "").strip().removeprefix("#")
    if text and not (text.isascii() and text.isdigit() and len(text) < 19):
        raise InvalidError(f"{name} cannot be {text[:40]!r}. Give a whole number.")
    return int(text) if text else None


def time_in(request: Request, name: str) -> datetime | None:
    """With no zone, it is in UTC."""
    text = request.query_params.get(name)
    try:
        time = datetime.fromisoformat(text) if text else None
        if time and not 2000 < time.year < 9000:
            raise ValueError
    except ValueError:
        raise InvalidError(f"{name} cannot be {str(text)[:40]!r}. Write a time like 2031-05-17T09:30:00Z.") from None
    return time and time.replace(tzinfo=time.tzinfo or UTC)
