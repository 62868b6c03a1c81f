"""Small records in the state database: off-record marks, injections, findings about entries, and removed ids."""

import json
import os
import time
from collections.abc import Iterable
from contextlib import suppress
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


def is_switched_off() -> bool:
    return os.environ.get(OFF_VARIABLE, "").strip().lower() not in ("", "0", "false")


def switched_off(conversation: str) -> bool:
    """Whether the environment turns memory off. If so, the conversation is marked."""
    if not is_switched_off():
        return False
    if os.environ[OFF_VARIABLE] != IN_CLIENT:
        with suppress(OSError):  # without a home the variable still holds
            mark_off_record(conversation)
    return True


INJECTIONS = "injections"
"""The kind of record for one text that the agent was given. Its key orders them."""
_KEPT = 500
_OF_PROJECT = f"FROM records WHERE project = ? AND kind = '{INJECTIONS}'"


def read_injections(state: Path, conversation: str = "") -> list[Json]:
    """What was given, the latest first: its `time`, `moment`, `conversation`, `text`, and `why` by id."""
    database = State.of(state)
    rows = database.rows(
        f"SELECT value {_OF_PROJECT} AND instr(value, ?) ORDER BY key DESC", (database.project, conversation)
    )
    found = (json.loads(value) for (value,) in rows)
    usable = (each for each in found if isinstance(each, dict) and isinstance(each.get("why"), dict))
    return [each for each in usable if conversation in ("", each.get("conversation"))]


def injection_times(state: Path) -> list[tuple[str, str, str]]:
    """The conversation, time and moment of each text, the latest first."""
    columns, database = (
        ", ".join(f"json_extract(value, '$.{key}')" for key in ("conversation", "time", "moment")),
        State.of(state),
    )
    return [
        row for row in database.rows(f"SELECT {columns} {_OF_PROJECT} ORDER BY key DESC", (database.project,)) if row[0]
    ]


def injections_of(state: Path, names: Iterable[str]) -> dict[str, Json]:
    """By key, the texts that were given in some conversations, or that show any of those or of some commits."""
    database, query = State.of(state), f"SELECT key, value {_OF_PROJECT} AND instr(value, ?)"
    return {key: json.loads(value) for name in names for key, value in database.rows(query, (database.project, name))}


def clear_injections(state: Path, names: Iterable[str]) -> None:
    if found := injections_of(state, names):
        State.of(state).put(INJECTIONS, dict.fromkeys(found))


def note_injection(state: Path, given: Json) -> None:
    database = State.of(state)
    with database.writing(durable=False) as connection:
        (last,) = connection.execute(f"SELECT max(key) {_OF_PROJECT}", (database.project,)).fetchone()
        # A key that was deleted is not used again, since its text may be put back.
        database.put(INJECTIONS, {f"{max(int(last or 0) + 1, time.time_ns() // 1000):020}": given})
        oldest = f"SELECT key {_OF_PROJECT} ORDER BY key DESC LIMIT 1 OFFSET {_KEPT}"
        connection.execute(f"DELETE {_OF_PROJECT} AND key <= ({oldest})", (database.project, database.project))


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
