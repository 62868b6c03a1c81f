"""The private line from a hook to `watch`: a loopback socket whose two secrets are in the state database.

The watcher proves itself first, so a prompt is never sent to whatever took over a dead watcher's port.
"""

import json
import socket
import time
from pathlib import Path

from ..core import limits
from ..files.state import State

DEADLINE_SECONDS = 0.5
_LONGEST_LINE = 200_000


def read_line(connection: socket.socket, deadline: float) -> bytes:
    data = b""
    while not data.endswith(b"\n") and len(data) < _LONGEST_LINE:
        connection.settimeout(max(deadline - time.monotonic(), 0.001))
        if not (chunk := connection.recv(65536)) or time.monotonic() > deadline:
            break
        data += chunk
    return data.strip()


def ask_watcher(state: Path, prompt: str) -> dict[str, float]:
    """Ask `watch` for the prompt's cosines, by entry id. Empty if it does not answer in time."""
    address, deadline = State.of(state).get("watcher") or {}, time.monotonic() + DEADLINE_SECONDS
    try:
        with socket.socket() as connection:
            connection.settimeout(DEADLINE_SECONDS)
            connection.connect(("127.0.0.1", address["port"]))
            if read_line(connection, deadline).decode() != address["greeting"]:
                return {}
            connection.sendall(json.dumps([address["password"], prompt[: limits.QUERY_CHARS]]).encode() + b"\n")
            return dict(json.loads(read_line(connection, deadline)))
    except (OSError, KeyError, ValueError):
        return {}
