"""Conversation ids for OpenClaw, where a session key never ends and a session id outlives a reset."""

import os
import threading
from contextlib import suppress
from pathlib import Path

from ..core.entry import digest
from ..core.hosts import OPENCLAW
from ..files.disk import read_json, write_json
from ..files.paths import state_folder
from ..results import Json

_KEPT_SESSIONS = 50
_lock = threading.Lock()


def session_key(context: Json) -> str:
    return str(context.get("sessionKey") or context.get("sessionId") or OPENCLAW.name)


def _file(key: str) -> Path:
    return state_folder() / "openclaw-sessions" / f"{digest(key, length=14)}.json"


def conversation_of(context: Json, ending: bool = False) -> str:
    """With `ending` this is the last time that the id is given. It is kept on disk, since the bridge may restart."""
    key = session_key(context)
    with _lock:
        known = read_json(_file(key))
        # Not every event names its session.
        session = str(context.get("sessionId") or next(reversed(known), ""))
        resets = str(known.get(session, ""))
        if ending or session not in known:
            known[session] = os.urandom(4).hex() if ending else resets
            with suppress(OSError):  # recall must work under a read-only home
                write_json(_file(key), dict(list(known.items())[-_KEPT_SESSIONS:]))
    return f"{OPENCLAW.name}-{digest(key, session, resets, length=14)}"


def note_compaction(context: Json) -> None:
    with suppress(OSError):
        write_json(_file(f"compacted {session_key(context)}"), {conversation_of(context): os.urandom(4).hex()})


def since_compaction(context: Json, conversation: str) -> str:
    """After a compaction the model has lost what it was given, so for recall this is a new conversation."""
    return conversation + str(read_json(_file(f"compacted {session_key(context)}")).get(conversation, ""))
