"""The operator's tools. Each GraphQL mutation that answers with a Task is one, so the two never drift apart."""

from typing import Annotated, Any

import graphql
from msgspec import UNSET, Meta, UnsetType
from strawberry.utils.str_converters import to_snake_case

from api.graphql.context import Context
from api.graphql.permissions import guarded
from api.mcp.tool import CARD, Arguments, Listing, Tool, ask, read_task, read_tasks, tool
from domain.errors import InvalidError

_SCALARS = {"Int": "integer", "Position": "integer", "Float": "number", "Boolean": "boolean", "JSON": "object"}


class _Which(Arguments, frozen=True):
    id: int


class _Anywhere(Listing, frozen=True):
    workspace: Annotated[str, Meta(description="Leave it out for every Workspace.")] | UnsetType = UNSET


@tool(_Which, reads=True)
async def get_task(context: Context, given: _Which) -> Any:
    """Read a Task: its prompt, its state, what it waits for, and how its Attempts ended."""
    return await read_task(context, given.id, None)


@tool(_Anywhere, reads=True)
async def list_tasks(context: Context, given: _Anywhere) -> Any:
    """List Tasks, oldest first."""
    return await read_tasks(context, given, given.workspace or None)


@tool(Arguments, reads=True)
async def list_workspaces(context: Context, given: Arguments) -> Any:
    """List the repositories that Harmonic works on. A new Task names one of them."""
    return [{"name": w.name, "path": w.path} for w in (await context.backend.journal.setup()).workspaces.values()]


def _sending(name: str, mutation: graphql.GraphQLField) -> Tool:
    """The fields of an `input` argument stand beside the other arguments, which models get right more often."""
    inner = graphql.get_named_type(mutation.args["input"].type) if "input" in mutation.args else None
    nested: dict[str, Any] = getattr(inner, "fields", {})
    schema = _object({key: argument for key, argument in mutation.args.items() if key != "input"} | nested)

    async def run(context: Context, given: dict[str, Any]) -> Any:
        if strange := given.keys() - schema["properties"].keys():
            raise InvalidError(
                f"There is no argument {min(strange)!r}. This tool takes: {', '.join(schema['properties'])}."
            )
        variables = given | {"input": {key: value for key, value in given.items() if key in nested}}
        used = [key for key in mutation.args if key in variables or key in schema["required"]]
        declared = ", ".join(f"${key}: {mutation.args[key].type}" for key in used)
        passed = ", ".join(f"{key}: ${key}" for key in used)
        return await ask(context, f"mutation({declared}) {{ {name}({passed}) {{ {CARD} }} }}", **variables)

    words = to_snake_case(name)
    return Tool(words, mutation.description or f"{words.replace('_', ' ').capitalize()}.", schema, run)


def _object(fields: dict[str, Any]) -> dict[str, Any]:
    properties = {
        key: _json_schema(field.type) | ({"description": field.description} if field.description else {})
        for key, field in fields.items()
    }
    required = [key for key, field in fields.items() if graphql.is_required_input_field(field)]
    return {"type": "object", "properties": properties, "required": required, "additionalProperties": False}


def _json_schema(kind: Any) -> dict[str, Any]:
    match kind:
        case graphql.GraphQLNonNull():
            return _json_schema(kind.of_type)
        case graphql.GraphQLList():
            return {"type": "array", "items": _json_schema(kind.of_type)}
        case graphql.GraphQLEnumType():
            return {"type": "string", "enum": list(kind.values)}
        case graphql.GraphQLInputObjectType():
            return _object(kind.fields)
    return {"type": _SCALARS.get(kind.name, "string")}


def _mutations() -> list[Tool]:
    root = graphql.build_schema(guarded.as_str()).mutation_type
    assert root
    return [_sending(name, field) for name, field in root.fields.items() if str(field.type) == "Task!"]


TOOLS = (get_task, list_tasks, list_workspaces, *_mutations())
