"""Which of the hosts' own notes no longer hold."""

from typing import NamedTuple

from ..core.entry import LONG_TERM, Entry, checksum_of, digest
from ..files.records import PURGED, removed_ids
from .host_notes import fingerprint
from .queries import View

MARKED = "withdrawn-note"
"""The kind of record for a note that was withdrawn other than by its words."""
FORGOTTEN, OVERTURNED, REWORDED, JUDGED, ASKED = "forgotten", "overturned", "reworded", "judged", "asked"


class Copy(NamedTuple):
    """A host's note that no longer holds."""

    note: Entry
    cause: str
    source: str = ""
    """The id of the entry that it repeats or goes against."""
    words: frozenset[str] = frozenset()
    """The fingerprints of its statements that no longer hold."""
    is_whole_file: bool = False

    @property
    def offer_id(self) -> str:
        return _offer_id(self.note.id, self.cause)


def _offer_id(note_id: str, cause: str) -> str:
    return f"h{digest(note_id, cause, length=6)}"


def _withdrawn_words(view: View) -> dict[str, tuple[str, Entry | None]]:
    """By fingerprint, why those words no longer hold, and their entry if there is one."""
    found: dict[str, tuple[str, Entry | None]] = {}
    workspace = view.index.workspace
    for note_id, mark in workspace.database.all(MARKED).items():
        if mark.get("words") and not workspace.database.get("decision", _offer_id(note_id, ASKED)):
            found |= dict.fromkeys(mark["words"], (ASKED, None))
    for entry in view.withdrawn():
        cause = FORGOTTEN if entry.state in ("forgotten", "deleted") else OVERTURNED
        found[fingerprint(entry.content.replace("~~", ""))] = cause, entry
    for space in workspace.spaces:
        found |= dict.fromkeys(removed_ids(workspace.state_of(space.scope), PURGED), (PURGED, None))
    return found


def _holds_again(view: View, entry: Entry | None) -> bool:
    same = view.with_text(entry.content.replace("~~", "")) if entry else []
    return any(not (each.state or each.outdated_by or each.draft) for each in same)


def _copies_by_words(view: View) -> list[Copy]:
    withdrawn, found = _withdrawn_words(view), []
    lines = view.host_lines() if withdrawn else []
    first_of = {line.path: line for line in reversed(lines) if not line.state}
    for line in lines:
        about = line.labels("about")
        words = [key for key in about + line.labels("says") if key in withdrawn]
        words = [key for key in words if not _holds_again(view, withdrawn[key][1])]
        if words:
            cause, entry = withdrawn[min(words, key=lambda key: withdrawn[key][0] != PURGED)]
            note = first_of.get(line.meta.get("file", ""), line)
            is_whole_file = words[0] in about and note.kind != LONG_TERM
            found.append(Copy(note, cause, entry.id if entry else "", frozenset(words), is_whole_file))
    database = view.index.workspace.database
    return [copy for copy in found if not (copy.cause == ASKED and database.get("decision", copy.offer_id))]


def _marked_copies(view: View) -> list[Copy]:
    """A mark lapses when the user rejects its offer, or when its entry holds again in the words that it had."""
    database = view.index.workspace.database
    marks, found = database.all(MARKED), []
    for note in filter(None, map(view.host_note, marks)):
        mark = marks[note.id]
        copy = Copy(note, mark["cause"], mark["source"], is_whole_file=note.shape in ("file", "summary"))
        entry = view.find(copy.source)
        holds = entry and not (entry.state or entry.outdated_by) and checksum_of(entry.content) == mark["checksum"]
        is_baseless = copy.cause == JUDGED and not (mark["checksum"] or entry)  # what went against it is gone
        if not (holds or is_baseless or database.get("decision", copy.offer_id)):
            found.append(copy)
    return found


def stale_copies(view: View) -> list[Copy]:
    """The hosts' notes that no longer hold, each once."""
    if not view.may_see_notes:
        return []
    copies = _copies_by_words(view) + _marked_copies(view)
    copies.sort(key=lambda copy: (copy.cause != PURGED, not copy.is_whole_file))
    whole = {copy.note.path for copy in copies if copy.is_whole_file}
    found: dict[str, Copy] = {}
    for copy in copies:
        in_whole = copy.note.path in whole
        found.setdefault(copy.note.path if in_whole else copy.note.id, copy._replace(is_whole_file=in_whole))
    return list(found.values())


def withheld_ids(view: View) -> set[str]:
    copies = stale_copies(view)
    files = {copy.note.path for copy in copies if copy.is_whole_file}
    lines = view.host_lines() if files else []
    return {copy.note.id for copy in copies} | {line.id for line in lines if line.path in files}
