"""The branch's record of entries that left without a trace in the files. It holds ids, never words."""

import re
from collections.abc import Iterable

FILE = "archive/withdrawn.md"
PURGED, PRIVATE, UNDONE = "purged", "private", "undone"
_EDITED = "edited:"
"""Followed by the id that the entry got with its new words."""
_LINE = re.compile(rb"(?m)^<!-- withdrawn ([\w-]{3,40}) ([\w:-]+) -->")


def _read(data: bytes) -> dict[str, str]:
    return {entry_id.decode(): reason.decode() for entry_id, reason in _LINE.findall(data)}


class Withdrawals:
    def __init__(self, base: bytes, theirs: bytes) -> None:
        self._base, self.theirs = _read(base), _read(theirs)
        self.reasons = dict(self.theirs)

    @property
    def hidden(self) -> set[str]:
        """Ids of which no line may be in any shared file."""
        return {entry_id for entry_id, reason in self.reasons.items() if reason in (PURGED, PRIVATE)}

    @property
    def newly_hidden(self) -> set[str]:
        return {entry_id for entry_id in self.hidden if self.theirs.get(entry_id) not in (PURGED, PRIVATE)}

    def add(self, ids: Iterable[str], reason: str) -> None:
        for entry_id in ids:
            if self.reasons.get(entry_id) not in (PURGED, PRIVATE) or reason == PURGED:
                self.reasons[entry_id] = reason

    def add_edit(self, old_ids: Iterable[str], new_id: str) -> None:
        self.add(old_ids, f"{_EDITED}{new_id}")

    def hide(self, ids: Iterable[str], reason: str) -> None:
        """With their earlier and later wordings, which have other ids if a person typed them."""
        edits = {(old, why.removeprefix(_EDITED)) for old, why in self.reasons.items() if why.startswith(_EDITED)}
        found = set(ids)
        while more := {entry_id for edit in edits if not found.isdisjoint(edit) for entry_id in edit} - found:
            found |= more
        self.add(found, reason)

    def revive(self, ids: Iterable[str]) -> None:
        """A private entry is shared again. One that was withdrawn since our last sync is not ours to share."""
        for entry_id in ids:
            if self._base.get(entry_id) == self.reasons.get(entry_id) == PRIVATE:
                del self.reasons[entry_id]

    def as_file(self) -> dict[str, bytes]:
        text = "".join(f"<!-- withdrawn {entry_id} {reason} -->\n" for entry_id, reason in sorted(self.reasons.items()))
        return {FILE: text.encode()} if text else {}
