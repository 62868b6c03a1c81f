"""What is kept of each conversation between hooks: the entries that it was given."""

import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from ..files.paths import text_key
from ..files.state import State

_KEPT_SECONDS = 30 * 86_400
_PER_CONVERSATION = ("given", "prompt", "resumed", "system-context", "owed-brief", "transcript-read")


def given_to(state: Path, conversation: str) -> set[str]:
    return set(State.of(state).get("given", text_key(conversation)) or ())


def set_given(state: Path, conversation: str, given: Iterable[str]) -> None:
    State.of(state).note("given", {text_key(conversation): sorted(given)})


def start_conversation(state: Path, conversation: str, given: Iterable[str]) -> None:
    """Begin again from what the brief gave: after a compaction the host has dropped the rest."""
    with suppress(OSError), State.of(state).writing(durable=False) as connection:
        set_given(state, conversation, given)
        old = time.time() - _KEPT_SECONDS
        connection.execute(f"DELETE FROM records WHERE kind IN {_PER_CONVERSATION} AND time < ?", (old,))
