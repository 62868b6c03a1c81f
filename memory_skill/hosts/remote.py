"""Calling the tools of a `memory-skill mcp --http` server, for the plugin's standalone mode."""

from collections.abc import Mapping
from urllib.parse import quote

import anyio
import httpx2
from mcp import Client, types
from mcp.client.streamable_http import streamable_http_client

from ..core.errors import Conflict, InvalidInput
from ..messages import tr
from ..models.endpoint import is_loopback
from ..results import Json

_TIMEOUT_SECONDS = 25


def call_remote(options: Json, shared: bool, author: Mapping[str, str], tool: str, arguments: Json) -> Json:
    if not (options.get("apiBaseUrl") and options.get("apiKey")):
        raise InvalidInput(tr("Standalone mode needs apiBaseUrl and apiKey in the plugin's config."))
    url = options["apiBaseUrl"].rstrip("/").removesuffix("/mcp") + "/mcp"
    query = f"?project={quote(options['projectId'])}" if options.get("projectId") else ""
    headers = {f"X-Memory-{key}": quote(value) for key, value in author.items()}
    headers |= {"Authorization": f"Bearer {options['apiKey']}", "X-Memory-Audience": "shared" if shared else "owner"}

    async def call() -> types.CallToolResult:
        async with (
            httpx2.AsyncClient(headers=headers, timeout=_TIMEOUT_SECONDS, trust_env=not is_loopback(url)) as http,
            Client(streamable_http_client(url + query, http_client=http)) as client,
        ):
            return await client.call_tool(tool, arguments)

    try:
        result = anyio.run(call)
    except Exception as error:  # the SDK raises groups of transport errors
        raise Conflict(
            tr("The memory server at {} cannot be reached, or refused. Check apiBaseUrl, apiKey and projectId.", url)
        ) from error
    if result.is_error:
        raise InvalidInput(" ".join(block.text for block in result.content if isinstance(block, types.TextContent)))
    return dict(result.structured_content or {})
