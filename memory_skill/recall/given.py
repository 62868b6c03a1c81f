"""What is kept of each conversation between hooks: the entries that it was given, and its last prompt."""

import os
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from ..files.disk import read_json, write_json
from ..files.paths import short_key

_KEPT_SECONDS = 30 * 86_400


def _record(state: Path, conversation: str) -> Path:
    return state / "conversations" / f"{short_key(conversation.encode(errors='replace'))}.json"


def given_to(state: Path, conversation: str) -> set[str]:
    return set(read_json(_record(state, conversation)).get("given", ()))


def set_given(state: Path, conversation: str, given: Iterable[str]) -> None:
    with suppress(OSError):  # at worst an entry is given twice
        write_json(_record(state, conversation), {"given": sorted(given)}, sync=False)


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
    record = _record(state, conversation)
    set_given(state, conversation, given)
    with suppress(OSError):
        for other in os.scandir(record.parent):
            if other.stat().st_mtime < time.time() - _KEPT_SECONDS:
                os.unlink(other.path)
