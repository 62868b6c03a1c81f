"""The tools as an MCP server."""

import json
from collections.abc import Callable
from typing import Any, NamedTuple

import anyio
from mcp import types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from .. import __version__
from ..core.errors import InvalidInput
from ..core.validation import choice
from ..files.errorlog import explain
from ..memory import Memory
from ..messages import tr
from ..results import Json
from ..toolset import HOST_TOOLS, TOOLS, Tool, summary_of

_INSTRUCTIONS = (
    "Long-term memory. Call load when you start work, recall before deciding or asking, and store when a lasting"
    " preference, convention, decision or lesson comes up. Memory is background: the current request overrides it."
)
_THE_REST = " For review, compact, promote, context save or restore, and the rest, run the memory-skill command."
# Hooks capture, so the core list leaves that out, but programs may still call it.
_UNLISTED = HOST_TOOLS | {"capture": TOOLS["capture"]}


class Access(NamedTuple):
    """What one request may use."""

    open: Callable[[], Memory]
    read_only: bool = False


def describe(tool: Tool, core: bool) -> types.Tool:
    destructive = None if tool.read_only else tool.destructive
    return types.Tool(
        name=tool.name,
        description=summary_of(tool.method),
        input_schema=tool.schema(core),
        annotations=types.ToolAnnotations(read_only_hint=tool.read_only or None, destructive_hint=destructive),
    )


def _answer(result: Json) -> types.CallToolResult:
    text = json.dumps(result, ensure_ascii=False, separators=(",", ":"))
    return types.CallToolResult(content=[types.TextContent(type="text", text=text)], structured_content=result)


def build_server(access_for: Callable[[ServerRequestContext[Any]], Access], core: bool) -> Server[Any]:
    offered = {name: tool for name, tool in TOOLS.items() if tool.core is not None or not core}

    async def list_tools(context: ServerRequestContext[Any], _: object) -> types.ListToolsResult:
        read_only = access_for(context).read_only
        return types.ListToolsResult(
            tools=[describe(tool, core) for tool in offered.values() if tool.read_only or not read_only]
        )

    async def call_tool(
        context: ServerRequestContext[Any], request: types.CallToolRequestParams
    ) -> types.CallToolResult:
        access = access_for(context)
        try:
            if request.name in TOOLS.keys() - offered.keys() - _UNLISTED.keys():
                raise InvalidInput(tr("{} is not a core tool; `mcp --tools all` serves it.{}", request.name, _THE_REST))
            tool = _UNLISTED.get(request.name) or offered[choice("tool", request.name, tuple(offered))]
            if access.read_only and not tool.read_only:
                raise InvalidInput(
                    tr("This token is read-only, so {} is refused. Ask the owner for one that may write.", tool.name)
                )
            return _answer(await anyio.to_thread.run_sync(lambda: tool.call(access.open(), request.arguments or {})))
        except Exception as error:
            message = explain(f"mcp {request.name[:40]}", error)
            return types.CallToolResult(content=[types.TextContent(type="text", text=message)], is_error=True)

    return Server(
        "memory-skill",
        version=__version__,
        instructions=_INSTRUCTIONS + (_THE_REST if core else ""),
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )


def serve_stdio(memory: Memory, core: bool) -> None:
    server = build_server(lambda _: Access(lambda: memory), core)

    async def serve() -> None:
        async with stdio_server() as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())

    anyio.run(serve)
