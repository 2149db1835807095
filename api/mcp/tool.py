"""What a tool is, and the two ways of reading Tasks that every caller has."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Annotated, Any, TypeVar

import msgspec
from msgspec import UNSET, Meta, UnsetType

from api.graphql.context import Context
from api.graphql.permissions import guarded
from domain.errors import HarmonicError, InvalidError, NotFoundError
from domain.tasks.state import State

CARD = "id workspace title state waitingOn"
_DETAILS = (
    f"{CARD} prompt priority blockers baseBranch branch mergeCommit verified attempts {{ number outcome failure }}"
)


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    schema: dict[str, Any]
    run: Callable[[Context, dict[str, Any]], Awaitable[Any]]
    reads: bool = False


class Arguments(msgspec.Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    """An optional argument is `UnsetType`, not None: some model providers refuse a schema with `anyOf`."""


A = TypeVar("A", bound=Arguments)


def tool(takes: type[A], *, reads: bool = False) -> Callable[[Callable[[Context, A], Awaitable[Any]]], Tool]:
    """A tool with the function's name, which its docstring describes to the model."""
    schema = msgspec.json.schema_components([takes])[1][takes.__name__]

    def declare(function: Callable[[Context, A], Awaitable[Any]]) -> Tool:
        async def run(context: Context, given: dict[str, Any]) -> Any:
            try:
                arguments = msgspec.convert(given, takes)
            except msgspec.ValidationError as error:
                raise InvalidError(f"{error}. This tool takes: {', '.join(schema['properties'])}.") from None
            return await function(context, arguments)

        shape = {key: schema[key] for key in ("type", "properties", "required", "additionalProperties")}
        return Tool(function.__name__, " ".join((function.__doc__ or "").split()), shape, run, reads)

    return declare


async def ask(context: Context, operation: str, /, **variables: Any) -> Any:
    """The value of the operation's one field, as any GraphQL client would get it."""
    result = await guarded.execute(operation, variables, context)
    if result.errors:
        raise HarmonicError(result.errors[0].message)
    (value,) = (result.data or {}).values()
    return value


async def read_task(context: Context, task_id: int, within: str | None) -> Any:
    """A Task outside the Workspace `within` is answered just as one that does not exist."""
    task = await ask(context, f"query($id: Int!) {{ task(id: $id) {{ {_DETAILS} }} }}", id=task_id)
    if task is None or within not in (None, task["workspace"]):
        raise NotFoundError(f"There is no Task {task_id}. list_tasks shows those there are.")
    return task


class Listing(Arguments, frozen=True):
    states: Annotated[list[str], Meta(description=f"Only these, of: {', '.join(s.name for s in State)}.")] = []
    after: Annotated[str, Meta(description="The `next` of the page before.")] | UnsetType = UNSET


async def read_tasks(context: Context, listing: Listing, within: str | None) -> Any:
    page = await ask(
        context,
        f"""query($workspace: String, $states: [TaskState!], $after: String) {{
            tasks(workspace: $workspace, states: $states, after: $after) {{
                nodes {{ {CARD} }} pageInfo {{ hasNextPage endCursor }}
            }}
        }}""",
        workspace=within,
        states=[state.upper() for state in listing.states] or None,
        after=listing.after or None,
    )
    return {"tasks": page["nodes"], "next": page["pageInfo"]["endCursor"] if page["pageInfo"]["hasNextPage"] else None}
