"""The MCP server on standard input and output, which a host starts for each conversation.

It reads JSON-RPC lines itself, since importing the SDK would take four fifths of its start. The tests talk to it
through the SDK's client.
"""

import json
import os
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import BinaryIO

from .. import __version__
from ..core.errors import InvalidInput
from ..core.hosts import HOOK_TOOL
from ..memory import Memory
from ..results import Json
from . import tools

Hook = Callable[[Json, object], Json]
"""It takes an event, and the id of the host's thread if the request has one."""

HANDSHAKE_VERSIONS = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25")
STATELESS_VERSIONS = ("2026-07-28",)
"""In these there is no handshake, and each request names its version."""
_META = "io.modelcontextprotocol/"
_SERVER = {"name": tools.NAME, "version": __version__}
_PARSE_ERROR, _INVALID_REQUEST, _NO_METHOD, _INVALID_PARAMETERS, _NO_VERSION = -32700, -32600, -32601, -32602, -32022


class _Refusal(Exception):
    def __init__(self, code: int, message: str, **data: object) -> None:
        self.error = {"code": code, "message": message} | ({"data": data} if data else {})


def _take_streams() -> tuple[BinaryIO, BinaryIO]:
    """The client's two pipes. A child process or a stray `print` can no longer read from one or write to the other."""
    incoming, outgoing = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    with open(os.devnull, "rb") as nothing:
        os.dup2(nothing.fileno(), 0)
    os.dup2(2, 1)
    return incoming, outgoing


class _Server:
    def __init__(self, access: tools.Access, core: bool, hook: Hook | None, outgoing: BinaryIO) -> None:
        self._access, self._core, self._hook = access, core, hook
        self._outgoing, self._sending = outgoing, threading.Lock()

    def _call(self, given: Json) -> Json:
        name, arguments = given.get("name"), given.get("arguments") or {}
        if not isinstance(name, str) or not isinstance(arguments, dict):
            raise _Refusal(_INVALID_PARAMETERS, "A call needs a name, and its arguments as an object")
        if name == HOOK_TOOL and self._hook:
            answer = self._hook(arguments, given.get("_meta", {}).get("threadId"))
            return tools.text_result(json.dumps(answer, ensure_ascii=False))
        try:
            return tools.call(self._access, self._core, name, arguments)
        except InvalidInput as error:
            raise _Refusal(_INVALID_PARAMETERS, str(error)) from error

    def _result(self, method: str, given: Json) -> Json:
        if method == "tools/call":
            return self._call(given)
        if method == "tools/list":
            return tools.listing(self._access, self._core)
        about = {"capabilities": {"tools": {"listChanged": False}}, "instructions": tools.instructions(self._core)}
        if method == "server/discover":
            return about | {"supportedVersions": STATELESS_VERSIONS}
        if method == "initialize":
            asked = given.get("protocolVersion")
            version = asked if asked in HANDSHAKE_VERSIONS else HANDSHAKE_VERSIONS[-1]
            return about | {"protocolVersion": version, "serverInfo": _SERVER}
        if method == "ping":
            return {}
        raise _Refusal(_NO_METHOD, "Method not found")

    def _in_its_version(self, method: object, given: object) -> Json:
        if not isinstance(method, str) or not isinstance(given, dict) or not isinstance(given.get("_meta", {}), dict):
            raise _Refusal(_INVALID_REQUEST, "A request needs a method, and its params as an object")
        version = given.get("_meta", {}).get(f"{_META}protocolVersion")
        if version is None or method == "initialize":
            return self._result(method, given)
        if version not in STATELESS_VERSIONS:
            raise _Refusal(_NO_VERSION, "Unsupported protocol version", supported=STATELESS_VERSIONS, requested=version)
        caching = {"cacheScope": "private", "ttlMs": 0} if method in ("server/discover", "tools/list") else {}
        envelope = {"resultType": "complete", "_meta": {f"{_META}serverInfo": _SERVER}}
        return self._result(method, given) | caching | envelope

    def _send(self, request_id: object, **outcome: object) -> None:
        line = json.dumps({"jsonrpc": "2.0", "id": request_id, **outcome}, ensure_ascii=False, separators=(",", ":"))
        with self._sending, suppress(OSError):  # the client has gone
            self._outgoing.write(line.encode(errors="replace") + b"\n")
            self._outgoing.flush()

    def _answer(self, request: Json) -> None:
        try:
            self._send(request["id"], result=self._in_its_version(request["method"], request.get("params") or {}))
        except _Refusal as refusal:
            self._send(request["id"], error=refusal.error)

    def take(self, line: bytes) -> threading.Thread | None:
        """Answer one message. A tool gets a thread, which is returned, so that a slow one holds up no hook."""
        try:
            request = json.loads(line.decode("utf-8-sig", "replace"))
        except (ValueError, RecursionError):
            request = None
        if not isinstance(request, dict):
            self._send(None, error=_Refusal(_PARSE_ERROR, "Each line must be one JSON object").error)
        elif "id" in request and "method" in request:  # nothing follows from a notification or a response
            given = request.get("params")
            if isinstance(given, dict) and given.get("name") not in (None, HOOK_TOOL):
                thread = threading.Thread(target=self._answer, args=(request,))
                thread.start()
                return thread
            self._answer(request)
        return None


def serve_stdio(open_memory: Callable[[], Memory], core: bool, hook: Hook | None = None) -> None:
    """Serve until the client closes the pipe and every call has ended. `hook` answers a host's events."""
    incoming, outgoing = _take_streams()
    server, running = _Server(tools.Access(open_memory), core, hook, outgoing), list[threading.Thread]()
    for line in filter(bytes.strip, incoming):
        if thread := server.take(line):
            running = [thread, *filter(threading.Thread.is_alive, running)]
    for thread in running:
        thread.join()
