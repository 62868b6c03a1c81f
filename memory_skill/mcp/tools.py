"""The tools in MCP's own terms, for both transports: their list, and the answer to a call."""

import json
from collections.abc import Callable
from typing import NamedTuple

from ..core.errors import InvalidInput
from ..core.validation import choice
from ..files.errorlog import explain
from ..memory import Memory
from ..messages import tr
from ..results import Json
from ..toolset import CORE_TOOLS, HOST_TOOLS, TOOLS, Tool, summary_of

NAME = "memory-skill"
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


def instructions(core: bool) -> str:
    return _INSTRUCTIONS + (_THE_REST if core else "")


def _described(tool: Tool, core: bool) -> Json:
    effect = {"readOnlyHint": True} if tool.read_only else {"destructiveHint": tool.destructive}
    return {
        "name": tool.name,
        "description": summary_of(tool.method),
        "inputSchema": tool.schema(core),
        "annotations": effect | {"openWorldHint": False},
    }


def listing(access: Access, core: bool) -> Json:
    offered = (CORE_TOOLS if core else TOOLS).values()
    return {"tools": [_described(tool, core) for tool in offered if tool.read_only or not access.read_only]}


def text_result(text: str, is_error: bool = False) -> Json:
    return {"content": [{"type": "text", "text": text}], "isError": is_error}


def call(access: Access, core: bool, name: str, arguments: Json) -> Json:
    """A tool's result, which also tells of its failure. An unknown name is the protocol's error, and is raised."""
    offered = CORE_TOOLS if core else TOOLS
    tool = _UNLISTED.get(name) or TOOLS.get(name) or offered[choice("tool", name, tuple(offered))]
    try:
        if name not in offered and name not in _UNLISTED:
            raise InvalidInput(tr("{} is not a core tool; `mcp --tools all` serves it.{}", name, _THE_REST))
        if access.read_only and not tool.read_only:
            raise InvalidInput(
                tr("This token is read-only, so {} is refused. Ask the owner for one that may write.", tool.name)
            )
        result = tool.call(access.open(), arguments)
        text = json.dumps(result, ensure_ascii=False, separators=(",", ":"))
    except Exception as error:
        return text_result(explain(f"mcp {name}", error), is_error=True)
    return text_result(text) | {"structuredContent": result}
