"""What the last look at the repository found, kept so that hooks need not run git. `compact` and `check` remake it."""

import os
from functools import cached_property
from pathlib import Path

from ..core.entry import Entry
from ..results import Json
from .paths import text_key
from .state import State

STALE, DISAGREES = "stale", "disagrees"


def key_of(entry: Entry) -> str:
    """An entry's id and words together, so that a finding lapses when the entry is reworded."""
    return f"{entry.id}-{text_key(entry.content)}"


class Findings:
    """Each part maps entries' keys: `marks` to their marks, and a step's kind to the id of its proposal."""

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
