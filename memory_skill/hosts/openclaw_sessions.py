"""Conversation ids for OpenClaw, where a session key never ends and a session id outlives a reset."""

import os
import threading

from ..core.entry import digest
from ..core.hosts import OPENCLAW
from ..files.state import State
from ..results import Json

_KIND = "openclaw-sessions"
_KEPT_SESSIONS = 50
_lock = threading.Lock()


def session_key(context: Json) -> str:
    return str(context.get("sessionKey") or context.get("sessionId") or OPENCLAW.name)


def conversation_of(context: Json, ending: bool = False) -> str:
    """The conversation's id, which outlasts a restart of the bridge. With `ending` it is given for the last time."""
    key = session_key(context)
    with _lock:
        known = State().get(_KIND, digest(key, length=14)) or {}
        # Not every event names its session.
        session = str(context.get("sessionId") or next(reversed(known), ""))
        resets = str(known.get(session, ""))
        if ending or session not in known:
            known[session] = os.urandom(4).hex() if ending else resets
            State().note(_KIND, {digest(key, length=14): dict(list(known.items())[-_KEPT_SESSIONS:])})
    return f"{OPENCLAW.name}-{digest(key, session, resets, length=14)}"


def _compaction_key(context: Json) -> str:
    return digest(f"compacted {session_key(context)}", length=14)


def note_compaction(context: Json) -> None:
    State().note(_KIND, {_compaction_key(context): {conversation_of(context): os.urandom(4).hex()}})


def since_compaction(context: Json, conversation: str) -> str:
    """The conversation's id for recall. It changes at a compaction, when the model loses what it was given."""
    return conversation + str((State().get(_KIND, _compaction_key(context)) or {}).get(conversation, ""))
