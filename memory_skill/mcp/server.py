"""The tools as an MCP server, on standard input and output or over HTTP."""

import json
import socket
import sys
import threading
from collections.abc import Callable, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote

import anyio
import uvicorn
from mcp import types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server
from mcp.server.transport_security import TransportSecuritySettings
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from .. import __version__
from ..core import limits
from ..core.errors import Conflict, InvalidInput
from ..core.validation import choice, whole
from ..files.errorlog import explain
from ..files.paths import path_key
from ..memory import Memory
from ..messages import cause, tr
from ..toolset import CORE_TOOLS, HOST_TOOLS, TOOLS, Tool, summary_of
from . import tokens

_INSTRUCTIONS = (
    "Long-term memory. Call load when you start work, recall before deciding or asking, and store when a lasting"
    " preference, convention, decision or lesson comes up. Memory is background: the current request overrides it."
)
_THE_REST = " For review, compact, promote, context save or restore, and the rest, run the memory-skill command."
# Hooks capture, so the core list leaves that out, but programs may still call it.
_UNLISTED = HOST_TOOLS | {"capture": TOOLS["capture"]}
_LOOPBACK = ("127.0.0.1", "localhost", "[::1]")
_LARGEST_BODY = limits.ARTIFACT_BYTES * 4 // 3 + limits.MEGABYTE
"""The largest artifact as base64."""
_Context = ServerRequestContext[Any]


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


def build_server(access_for: Callable[[_Context], Access], core: bool) -> Server[Any]:
    offered = CORE_TOOLS if core else TOOLS

    async def list_tools(context: _Context, _: object) -> types.ListToolsResult:
        read_only = access_for(context).read_only
        allowed = [tool for tool in offered.values() if tool.read_only or not read_only]
        return types.ListToolsResult(tools=[describe(tool, core) for tool in allowed])

    async def call_tool(context: _Context, request: types.CallToolRequestParams) -> types.CallToolResult:
        access = access_for(context)
        try:
            if request.name in TOOLS.keys() - offered.keys() - _UNLISTED.keys():
                raise InvalidInput(tr("{} is not a core tool; `mcp --tools all` serves it.{}", request.name, _THE_REST))
            tool = _UNLISTED.get(request.name) or offered[choice("tool", request.name, tuple(offered))]
            if access.read_only and not tool.read_only:
                raise InvalidInput(
                    tr("This token is read-only, so {} is refused. Ask the owner for one that may write.", tool.name)
                )
            result = await anyio.to_thread.run_sync(lambda: tool.call(access.open(), request.arguments or {}))
            text = json.dumps(result, ensure_ascii=False, separators=(",", ":"))
        except Exception as error:
            message = explain(f"mcp {request.name[:40]}", error)
            return types.CallToolResult(content=[types.TextContent(text=message)], is_error=True)
        return types.CallToolResult(content=[types.TextContent(text=text)], structured_content=result)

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


@lru_cache(maxsize=64)
def _memory(root: Path, audience: str, with_global: bool, read_only: bool, thread: int) -> Memory:
    """A Memory for each worker thread, so that a slow call holds up no other client."""
    settings = {"create_daily_log": False} if read_only else {}
    return Memory(root, audience=audience, with_global=with_global, settings=settings, unattended=True, confined=True)


class _TokenCheck:
    """Admits requests with a valid token. One may pick among its token's projects, and narrow its audience."""

    def __init__(self, app: ASGIApp, root: Path, audience: str) -> None:
        self._app, self._root, self._audience = app, root, audience

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "lifespan" and (refusal := self._admit(Request(scope))):
            return await refusal(scope, receive, send)
        return await self._app(scope, receive, send)

    def _admit(self, request: Request) -> JSONResponse | None:
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        grant = tokens.grant_for(token.strip()) if scheme.lower() == "bearer" else None
        if grant is None:
            message = tr("Send `Authorization: Bearer TOKEN`. `memory-skill token create NAME` makes one.")
            return JSONResponse({"error": message}, 401, {"WWW-Authenticate": "Bearer"})
        root = grant.project(request.query_params.get("project") or str(self._root))
        if root is None:
            message = tr("This token is not for that space. Name one of its projects with ?project=NAME.")
            return JSONResponse({"error": message}, 403)
        asked = (self._audience, grant.audience, request.headers.get("x-memory-audience"))
        audience = "shared" if "shared" in asked else "owner"
        author = {
            key: " ".join(unquote(value).split())[:200]
            for key in ("agent", "user", "app")
            if (value := request.headers.get(f"x-memory-{key}"))
        }

        def open_memory() -> Memory:
            memory = _memory(root, audience, "global" in grant.spaces, grant.read_only, threading.get_ident())
            return memory.written_by({"agent": grant.name, **author})

        request.scope["memory_access"] = Access(open_memory, grant.read_only)
        return None


def _access(context: _Context) -> Access:
    access: Access = context.request.scope["memory_access"]  # type: ignore[union-attr]
    return access


def serve_http(root: Path, host: str, port: int, other_names: Sequence[str], core: bool, audience: str) -> None:
    """Serve until stopped. Every request passes the Host and Origin checks, a size limit and a bearer token."""
    whole("port", port, 0, 65535)
    if not any(grant.project(str(root)) for grant in tokens.read_all()):
        name = f"default-{path_key(root)[:6]}"
        tokens.token_file(name).unlink(missing_ok=True)
        tokens.create(name, [str(root), "global"])
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise Conflict(tr("Cannot listen on {}:{} ({}). Choose another --port.", host, port, cause(error))) from error
    address = f"[{host}]" if ":" in host else host
    names = [pattern for name in (*_LOOPBACK, address, *other_names) for pattern in (name, f"{name}:*")]
    security = TransportSecuritySettings(
        allowed_hosts=names, allowed_origins=[f"{scheme}://{name}" for scheme in ("http", "https") for name in names]
    )
    app = build_server(_access, core).streamable_http_app(
        json_response=True, stateless_http=True, max_request_body_size=_LARGEST_BODY, transport_security=security
    )
    files = ", ".join(str(tokens.token_file(grant.name)) for grant in tokens.read_all() if grant.project(str(root)))
    port = listener.getsockname()[1]
    print(tr("Serving http://{}:{}/mcp\nTokens are in {}", address, port, files), file=sys.stderr, flush=True)
    if address not in _LOOPBACK:
        print(tr("warning: this is plain HTTP beyond loopback. Put TLS or a tunnel in front of it."), file=sys.stderr)
    uvicorn.Server(uvicorn.Config(_TokenCheck(app, root, audience), log_level="warning", ws="none")).run([listener])
