"""What was lately put before the agent, and why. It holds ids and matched words, never the prompt or the command."""

from collections.abc import Iterator, Mapping
from datetime import datetime
from pathlib import Path

from ..results import Json
from . import off_record
from .state import State

KIND = "injections"
_KEPT = 50


def read(state: Path) -> list[Json]:
    """The latest first: each has a `time`, a `moment`, and `why` by id."""
    found = State.of(state).get(KIND)
    return [each for each in found if isinstance(each, dict)] if isinstance(found, list) else []


def given(state: Path) -> Iterator[tuple[str, str, str, str]]:
    """The time, moment, id and reason of each thing given, without what is damaged."""
    for each in read(state):
        for key, why in each["why"].items() if isinstance(each.get("why"), dict) else ():
            row = (each.get("time", ""), each.get("moment", ""), key, why)
            if all(row[:3]) and all(isinstance(part, str) and part.isprintable() for part in row):
                yield row


def clear(state: Path) -> None:
    if read(state):
        State.of(state).put(KIND, {"": None})


def note(state: Path, conversation: str, now: datetime, moment: str, why: Mapping[str, str]) -> None:
    if not off_record.is_marked(conversation.partition("/")[0]):
        new = {"time": f"{now:%Y-%m-%d %H:%M}", "moment": moment, "why": why}
        State.of(state).note(KIND, {"": [new, *read(state)[: _KEPT - 1]]})
