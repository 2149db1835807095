"""Streamable HTTP with no sessions: each request stands alone, so each is judged by its own key."""

import asyncio
import logging
from importlib.metadata import version
from typing import Any

import msgspec
from mcp import types
from mcp.server.lowlevel import Server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from starlette.types import Receive, Scope, Send

from api.graphql.context import Context
from api.mcp import between_agents, for_agents, for_operators
from api.mcp.tool import Tool
from domain.errors import HarmonicError, unknown
from domain.setup.settings import MESSAGES

logger = logging.getLogger(__name__)


async def _offered(call: Any) -> tuple[Context, dict[str, Tool]]:
    context: Context = call.request.scope["context"]
    caller = context.caller
    assert caller
    tools: tuple[Tool, ...] = for_operators.TOOLS
    if caller.task_id:
        task, _ = await for_agents.own(context)
        peers = task.scope(await context.backend.journal.setup())[MESSAGES]
        tools = (*for_agents.TOOLS, *(between_agents.TOOLS if peers else ()))
    return context, {tool.name: tool for tool in tools if tool.reads or not caller.read_only}


async def _list(call: Any, params: object) -> types.ListToolsResult:
    return types.ListToolsResult(
        tools=[
            types.Tool(
                name=tool.name,
                description=tool.description,
                input_schema=tool.schema,
                annotations=types.ToolAnnotations(read_only_hint=tool.reads, open_world_hint=False),
            )
            for tool in (await _offered(call))[1].values()
        ]
    )


async def _fit_for_the_log(context: Context, tool: Tool, given: dict[str, Any]) -> dict[str, Any]:
    """An agent may quote any secret that it has seen."""
    if tool.reads or not (context.caller and context.caller.task_id):
        return given
    redactor = await context.backend.exports.vault.for_the_log()
    return await asyncio.to_thread(
        lambda: {name: redactor.text(value) if isinstance(value, str) else value for name, value in given.items()}
    )


async def _call(call: Any, params: types.CallToolRequestParams) -> types.CallToolResult:
    """A refusal is a result, not a protocol error, so that the model reads it and can do better."""
    context, tools = await _offered(call)
    try:
        if params.name not in tools:
            raise unknown("tool", params.name, (), f"This key has: {', '.join(tools)}.")
        tool = tools[params.name]
        answer, failed = await tool.run(context, await _fit_for_the_log(context, tool, params.arguments or {})), False
    except HarmonicError as error:
        answer, failed = str(error), True
    except Exception as error:
        logger.exception("The tool %s failed", params.name)
        answer, failed = f"Harmonic failed ({type(error).__name__}). Its log has more.", True
    text = answer if isinstance(answer, str) else msgspec.json.encode(answer).decode()
    return types.CallToolResult(content=[types.TextContent(text=text)], is_error=failed)


_SERVER = Server("harmonic", version=version("harmonic-fleet"), on_list_tools=_list, on_call_tool=_call)


async def serve(scope: Scope, receive: Receive, send: Send) -> None:
    manager = StreamableHTTPSessionManager(_SERVER, json_response=True, stateless=True)
    async with manager.run():
        await manager.handle_request(scope, receive, send)
