"""Small records in the state database: off-record marks, injections, findings about entries, and removed ids."""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from datetime import datetime
from functools import cached_property
from pathlib import Path

from ..core.entry import Entry
from ..results import Json
from .paths import text_key
from .state import State

OFF_VARIABLE = "MEMORY_SKILL_OFF"
IN_CLIENT = "client"
"""The variable's value in a host's client that we started ourselves."""


def mark_off_record(conversation: str) -> None:
    """Mark a conversation. An empty id is ignored, since it would silence every caller who gives none."""
    if conversation and not is_off_record(conversation):
        State().put("off-record", {text_key(conversation): True})


def unmark_off_record(conversation: str) -> None:
    State().put("off-record", {text_key(conversation): None})


def is_off_record(conversation: str) -> bool:
    """Whether a conversation is off the record. While the marks cannot be read, every one is."""
    state = State()
    return bool(conversation) and (state.is_unreadable or bool(state.get("off-record", text_key(conversation))))


def switched_off(conversation: str) -> bool:
    """Whether the environment turns memory off. If so, the conversation is marked."""
    value = os.environ.get(OFF_VARIABLE, "").strip().lower()
    if value in ("", "0", "false"):
        return False
    if value != IN_CLIENT:
        with suppress(OSError):  # without a home the variable still holds
            mark_off_record(conversation)
    return True


INJECTIONS = "injections"
_KEPT = 50


def read_injections(state: Path) -> list[Json]:
    """The recorded injections, the latest first. Each has a `time`, a `moment`, and `why` by id."""
    found = State.of(state).get(INJECTIONS)
    return [each for each in found if isinstance(each, dict)] if isinstance(found, list) else []


def injected(state: Path) -> Iterator[tuple[str, str, str, str]]:
    """The time, moment, id and reason of each thing injected, without what is damaged."""
    for each in read_injections(state):
        for key, why in each["why"].items() if isinstance(each.get("why"), dict) else ():
            row = (each.get("time", ""), each.get("moment", ""), key, why)
            if all(row[:3]) and all(isinstance(part, str) and part.isprintable() for part in row):
                yield row


def clear_injections(state: Path) -> None:
    if read_injections(state):
        State.of(state).put(INJECTIONS, {"": None})


def note_injection(state: Path, conversation: str, now: datetime, moment: str, why: Mapping[str, str]) -> None:
    if not is_off_record(conversation.partition("/")[0]):
        new = {"time": f"{now:%Y-%m-%d %H:%M}", "moment": moment, "why": why}
        State.of(state).note(INJECTIONS, {"": [new, *read_injections(state)[: _KEPT - 1]]})


STALE, DISAGREES = "stale", "disagrees"


def key_of(entry: Entry) -> str:
    """An entry's id and words together, so that a finding lapses when the entry is reworded."""
    return f"{entry.id}-{text_key(entry.content)}"


class Findings:
    """What upkeep found about entries, by entry key: their `marks`, and for each kind of step its proposal."""

    def __init__(self, state: Path, root: Path) -> None:
        self._state, self._root = State.of(state), root

    @cached_property
    def _parts(self) -> Json:
        return self._state.all("findings")

    @cached_property
    def _decided(self) -> Json:
        return self._state.all("decision")

    def save(self, part: str, values: Json) -> None:
        if values != self._parts.get(part, {}):
            self._parts[part] = values
            self._state.note("findings", {part: values or None})

    def _is_rejected(self, kind: str, key: str) -> bool:
        proposal = self._parts.get(kind, {}).get(key)
        return bool(proposal) and proposal in self._decided

    def marks_of(self, entry: Entry) -> tuple[tuple[str, ...], ...]:
        if not (entry.disagrees_with or self._parts.get("marks")):
            return ()
        key = key_of(entry)
        marks = [
            tuple(mark)
            for path, *mark in self._parts.get("marks", {}).get(key, ())
            # A revert or another branch may have brought the file back.
            if not (path and os.path.lexists(self._root / path)) and not self._is_rejected(STALE, key)
        ]
        if entry.disagrees_with and not self._is_rejected(DISAGREES, key):
            marks.append((DISAGREES, entry.disagrees_with))
        return tuple(marks)


PURGED, WITHDRAWN = "purged", "withdrawn"
"""The kinds of removed id, which no new entry may have: purged here, or taken out of a synced space by anyone."""


def removed_ids(state: Path, *kinds: str) -> set[str]:
    """The ids that were removed in these ways, from a space's folder of state."""
    return {entry_id for kind in kinds for entry_id in State.of(state).all(kind)}


def record_removed(state: Path, kind: str, ids: Iterable[str]) -> None:
    new = set(ids) - removed_ids(state, kind)
    if new:
        State.of(state).put(kind, dict.fromkeys(sorted(new), True))
