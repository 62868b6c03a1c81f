"""What is kept of each conversation between hooks: the entries that it was given, and its last prompt."""

import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from ..files.disk import read_json, write_json
from ..files.paths import short_key, text_key
from ..files.state import State

_KEPT_SECONDS = 30 * 86_400
_PER_CONVERSATION = ("given", "prompt", "system-context", "owed-brief", "transcript-read")


def _record(state: Path, conversation: str) -> Path:
    return state / "conversations" / f"{short_key(conversation.encode(errors='replace'))}.json"


def given_to(state: Path, conversation: str) -> set[str]:
    return set(State.of(state).get("given", text_key(conversation)) or ())


def set_given(state: Path, conversation: str, given: Iterable[str]) -> None:
    State.of(state).note("given", {text_key(conversation): sorted(given)})


def hold_prompt(state: Path, conversation: str, prompt: str) -> None:
    """Keep a prompt until its turn ends, unless it may be the password that the turn before asked for."""
    from ..text.secret_answers import may_be_an_answer  # not above, since `load` and the tool hooks import this file

    path = _record(state, conversation).with_suffix(".prompt.json")
    with suppress(OSError):  # the transcript has it too
        if may_be_an_answer(prompt):
            path.unlink(missing_ok=True)
        else:
            write_json(path, {"prompt": prompt}, sync=False)


def take_prompt(state: Path, conversation: str) -> str:
    path = _record(state, conversation).with_suffix(".prompt.json")
    prompt = str(read_json(path).get("prompt", ""))
    path.unlink(missing_ok=True)
    return prompt


def start_conversation(state: Path, conversation: str, given: Iterable[str]) -> None:
    """Begin again from what the brief gave: after a compaction the host has dropped the rest."""
    with suppress(OSError), State.of(state).writing(durable=False) as connection:
        set_given(state, conversation, given)
        old = time.time() - _KEPT_SECONDS
        connection.execute(f"DELETE FROM records WHERE kind IN {_PER_CONVERSATION} AND time < ?", (old,))
