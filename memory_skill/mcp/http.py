"""The MCP server over HTTP, with its tokens."""

import socket
import sys
import threading
from collections.abc import Sequence
from functools import lru_cache, partial
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import anyio
import uvicorn
from mcp import MCPError, types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.server.transport_security import TransportSecuritySettings
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from .. import __version__
from ..core import limits
from ..core.errors import Conflict, InvalidInput
from ..core.validation import whole
from ..files.paths import path_key
from ..memory import Memory
from ..messages import cause, tr
from . import tokens, tools
from .tools import Access

_LOOPBACK = ("127.0.0.1", "localhost", "[::1]")
_LARGEST_BODY = limits.ARTIFACT_BYTES * 4 // 3 + limits.MEGABYTE
"""The largest artifact as base64."""
_Context = ServerRequestContext[Any]


def _build_server(core: bool) -> Server[Any]:
    async def list_tools(context: _Context, _: object) -> types.ListToolsResult:
        return types.ListToolsResult.model_validate(tools.listing(_access(context), core))

    async def call_tool(context: _Context, request: types.CallToolRequestParams) -> types.CallToolResult:
        call = partial(tools.call, _access(context), core, request.name, request.arguments or {})
        try:
            return types.CallToolResult.model_validate(await anyio.to_thread.run_sync(call))
        except InvalidInput as error:
            raise MCPError(types.INVALID_PARAMS, str(error)) from error

    return Server(
        tools.NAME,
        version=__version__,
        instructions=tools.instructions(core),
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )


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
    app = _build_server(core).streamable_http_app(
        json_response=True, stateless_http=True, max_request_body_size=_LARGEST_BODY, transport_security=security
    )
    files = ", ".join(str(tokens.token_file(grant.name)) for grant in tokens.read_all() if grant.project(str(root)))
    port = listener.getsockname()[1]
    print(tr("Serving http://{}:{}/mcp\nTokens are in {}", address, port, files), file=sys.stderr, flush=True)
    if address not in _LOOPBACK:
        print(tr("warning: this is plain HTTP beyond loopback. Put TLS or a tunnel in front of it."), file=sys.stderr)
    uvicorn.Server(uvicorn.Config(_TokenCheck(app, root, audience), log_level="warning", ws="none")).run([listener])
