"""Conversations of which nothing may be recorded, also when they are resumed later."""

import os
from contextlib import suppress

from .paths import text_key
from .state import State

VARIABLE = "MEMORY_SKILL_OFF"
IN_CLIENT = "client"
"""The variable's value in a host's client that we started ourselves."""


def mark(conversation: str) -> None:
    """Mark a conversation. An empty id is ignored, since it would silence every caller who gives none."""
    if conversation and not is_marked(conversation):
        State().put("off-record", {text_key(conversation): True})


def unmark(conversation: str) -> None:
    State().put("off-record", {text_key(conversation): None})


def is_marked(conversation: str) -> bool:
    """Whether a conversation is off the record. While the marks cannot be read, every one is."""
    state = State()
    return bool(conversation) and (state.is_unreadable or bool(state.get("off-record", text_key(conversation))))


def switched_off(conversation: str) -> bool:
    """Whether the environment turns memory off. If so, the conversation is marked."""
    value = os.environ.get(VARIABLE, "").strip().lower()
    if value in ("", "0", "false"):
        return False
    if value != IN_CLIENT:
        with suppress(OSError):  # without a home the variable still holds
            mark(conversation)
    return True
