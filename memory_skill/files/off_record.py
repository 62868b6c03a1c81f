"""Conversations of which nothing may be recorded, also when they are resumed later."""

import os
from pathlib import Path

from .disk import write_private
from .paths import short_key, state_folder

VARIABLE = "MEMORY_SKILL_OFF"
IN_CLIENT = "client"
"""The variable's value in a host's client that we started ourselves."""


def _file(conversation: str) -> Path:
    return state_folder() / "off-record" / short_key(conversation.encode(errors="replace"))


def mark(conversation: str) -> None:
    """Without an id there is nothing to mark: that would silence every caller who gives none."""
    if conversation and not is_marked(conversation):
        write_private(_file(conversation), b"")


def unmark(conversation: str) -> None:
    _file(conversation).unlink(missing_ok=True)


def is_marked(conversation: str) -> bool:
    return bool(conversation) and os.path.exists(_file(conversation))


def switched_off(conversation: str) -> bool:
    """Whether the environment turns memory off. If so, the conversation is marked."""
    value = os.environ.get(VARIABLE, "").strip().lower()
    if value in ("", "0", "false"):
        return False
    if value != IN_CLIENT:
        mark(conversation)
    return True
