"""What the last look at the repository found, kept so that hooks need not run git. `compact` and `check` remake it."""

import os
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from ..core.entry import Entry
from ..results import Json
from .disk import read_json, write_json
from .paths import short_key

STALE, DISAGREES = "stale", "disagrees"


def key_of(entry: Entry) -> str:
    """Other words give another key, so a finding lapses when its entry is reworded."""
    return f"{entry.id}-{short_key(entry.content.encode(errors='replace'))}"


class Findings:
    """Each part maps entries' keys: `marks` to their marks, and a step's kind to the id of its proposal."""

    def __init__(self, state: Path, root: Path) -> None:
        self._state, self._root = state, root

    @cached_property
    def _parts(self) -> Json:
        return read_json(self._state / "findings.json")

    @cached_property
    def _decided(self) -> Json:
        return read_json(self._state.parent / "decided.json")

    def save(self, part: str, values: Json) -> None:
        if values != self._parts.get(part, {}):
            self._parts[part] = values
            with suppress(OSError):  # a read-only home only loses the marks
                write_json(self._state / "findings.json", self._parts, sync=False)

    def _is_rejected(self, kind: str, key: str) -> bool:
        proposal = self._parts.get(kind, {}).get(key)
        return bool(proposal) and f"{self._state.name}/{proposal}" in self._decided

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
