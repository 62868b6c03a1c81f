"""The branch's record of entries that left without a trace in the files. It holds ids, never words."""

import re
from collections.abc import Iterable
from itertools import combinations, product

FILE = "archive/withdrawn.md"
PURGED, PRIVATE, UNDONE = "purged", "private", "undone"
_EDITED = "edited:"
"""Followed by the id that the entry got with its new words."""
_LINE = re.compile(r"(?m)^<!-- (withdrawn|versions) ([\w-]{3,40}) ([\w:-]+) -->")


def _read(data: bytes, kind: str) -> list[tuple[str, str]]:
    return [(key, value) for found, key, value in _LINE.findall(data.decode(errors="replace")) if found == kind]


class Withdrawals:
    def __init__(self, base: bytes, theirs: bytes) -> None:
        self._base, self.theirs = dict(_read(base, "withdrawn")), dict(_read(theirs, "withdrawn"))
        self.reasons = dict(self.theirs)
        self.versions = set(_read(theirs, "versions"))
        """Pairs of ids that are two versions of one entry, and were both kept."""

    @property
    def hidden(self) -> set[str]:
        """Ids of which no line may be in any shared file."""
        return {entry_id for entry_id, reason in self.reasons.items() if reason in (PURGED, PRIVATE)}

    def newly(self, reason: str) -> set[str]:
        """The ids that this sync is the first to withdraw for this reason."""
        return {entry_id for entry_id, why in self.reasons.items() if why == reason != self.theirs.get(entry_id)}

    def add(self, ids: Iterable[str], reason: str) -> None:
        for entry_id in ids:
            if self.reasons.get(entry_id) not in (PURGED, PRIVATE) or reason == PURGED:
                self.reasons[entry_id] = reason

    def add_edit(self, old_ids: Iterable[str], new_id: str) -> None:
        for old in old_ids:
            if (earlier := self.reasons.get(old, "")).startswith(_EDITED):  # a peer reworded it too
                self.add_versions({earlier.removeprefix(_EDITED), new_id})
            self.add([old], f"{_EDITED}{new_id}")

    def add_versions(self, ids: Iterable[str]) -> None:
        self.versions.update(combinations(sorted(set(ids)), 2))

    def are_versions(self, first: Iterable[str], second: Iterable[str]) -> bool:
        return any(tuple(sorted(pair)) in self.versions for pair in product(first, second))

    def hide(self, ids: Iterable[str], reason: str) -> None:
        """Withdraw these ids and their other wordings, which have other ids if they were typed or changed twice."""
        edits = {(old, why.removeprefix(_EDITED)) for old, why in self.reasons.items() if why.startswith(_EDITED)}
        found, links = set(ids), edits | self.versions
        while more := {entry_id for link in links if not found.isdisjoint(link) for entry_id in link} - found:
            found |= more
        self.add(found, reason)
        if reason == PURGED:
            self.versions = {link for link in self.versions if found.isdisjoint(link)}
        else:  # a later purge must find them all in the history
            self.versions |= {(min(link), max(link)) for link in edits if not found.isdisjoint(link)}

    def revive(self, ids: Iterable[str]) -> None:
        """Share private entries again. One that was withdrawn since our last sync is not ours to share."""
        for entry_id in ids:
            if self._base.get(entry_id) == self.reasons.get(entry_id) == PRIVATE:
                del self.reasons[entry_id]

    def as_file(self) -> dict[str, bytes]:
        rows = {"withdrawn": self.reasons.items(), "versions": self.versions}
        text = "".join(f"<!-- {kind} {key} {value} -->\n" for kind in rows for key, value in sorted(rows[kind]))
        return {FILE: text.encode()} if text else {}
