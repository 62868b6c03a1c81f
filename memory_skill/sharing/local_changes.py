"""Why the local files differ from the last sync: a command on record, an edit by hand, or an old version."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from rapidfuzz.distance import Postfix, Prefix

from ..core.entry import PRIVATE_FOLDER, Entry, digest
from ..files import journal
from ..files.parser import Document
from ..text.similarity import spelling
from .pieces import HEADING, Piece, Section

_ALIKE = 0.6
_MOST_COMPARED, _COMPARED_CHARS = 200, 2000
_SHORTEST_OPENING = 3

_MEANT = ("store", "update", "undo", "import", "connect", "disconnect", "forget")
"""These write what someone asked for. Upkeep only carries on whatever it finds."""


def marks(piece: Piece) -> tuple[str, str]:
    """Checksums of a piece in its place, and of an entry's words wherever they stand."""
    return digest(piece.place[:2], piece.lines), digest(piece.entry and piece.entry.id, piece.content)


def typed_wordings(records: Iterable[journal.Record]) -> dict[str, str]:
    """For each typed line that an `update` rewrote, its id and what the person had typed."""
    return {
        record["ids"][0]: entry.content
        for record in records
        if record["action"] == "update"
        for change in record["changes"][::-1]
        for hunk in change.get("hunks", ())
        for entry in Document(change["path"], change["scope"], hunk[2]).entries
        if "id" not in entry.meta and not entry.path.endswith("DIGEST.md")
    }


@dataclass(slots=True)
class Past:
    """What this machine has on record since its last sync."""

    outgrown: set[str]
    """The marks of pieces and files that the branch held once and holds no longer."""
    private: set[str]
    purged: set[str]
    rolled_back: bool
    """Git switched or reset the work tree since the last sync."""
    newest: dict[str, list[str]]
    """For each file, the marks of the entries that a sync added last."""
    newly_private: list[Entry]
    typed: dict[str, str] = field(default_factory=dict)
    """What `typed_wordings` found."""
    was_private: set[str] = field(default_factory=set)
    _wanted: set[str] = field(default_factory=set)
    """Ids that someone stored, changed or brought back since the last sync."""
    undone: set[str] = field(default_factory=set)
    saved: dict[str, str | None] = field(default_factory=dict)
    """The checksum of each file that the product wrote since the last sync."""
    _last_action: dict[tuple[str, str], str] = field(default_factory=dict)
    """For a file and line: the action that wrote it since the last sync, "erased", or "erased since"."""

    def read(self, records: list[journal.Record], since: int, name_of: Callable[[str], str | None]) -> None:
        """Take in the journal's records, oldest first. `since` is the stamp of the last sync."""
        self.typed = typed_wordings(records)
        for record in records:
            action = record["action"]
            own = record.get("stamp", 0) > since and record.get("reverts", action) != "sync"
            self.undone.update(record.get("removed", ()) if own else ())
            self._wanted.update(record["ids"] if own and action in _MEANT and action != "forget" else ())
            for change in record["changes"]:
                if PRIVATE_FOLDER in Path(change["path"]).parts[-3:]:
                    self.was_private.update(record["ids"])
                if (name := name_of(change["path"])) is None or record.get("reverts") == "sync":
                    continue
                if own:
                    self.saved[name] = change["after"]
                for side, event in ((2, "erased since" if own else "erased"), (3, action if own else "")):
                    lines = (line.rstrip() for hunk in change.get("hunks", ()) for line in hunk[side])
                    self._last_action.update({(name, line): event for line in lines})

    def as_typed(self, entry: Entry) -> Entry:
        return replace(entry, content=self.typed.get(entry.id, entry.content))

    def _actions(self, piece: Piece) -> list[str]:
        return [self._last_action.get((piece.name, line.rstrip()), "") for line in piece.lines]

    def erased(self, piece: Piece) -> bool:
        """Whether the product removed the piece since the last sync."""
        return self._actions(piece)[0] == "erased since"

    def meant(self, piece: Piece) -> bool:
        """Whether a command that someone asked for wrote the piece since the last sync."""
        return any(action in _MEANT for action in self._actions(piece))

    def is_stale(self, piece: Piece, words_are_current: bool) -> bool:
        """Whether the piece is an old version, such as a stash, an old branch or a backup brings back."""
        if self.meant(piece):
            return False
        (in_place, words), action = marks(piece), self._actions(piece)[0]
        if action.startswith("erased") or (not action and in_place in self.outgrown):
            return True
        return not words_are_current and words in self.outgrown and bool(action) and self._wanted.isdisjoint(piece.ids)


def is_touch_up(old: str, new: str) -> bool:
    """Whether the texts open alike and differ in one place. Two notes on like subjects seldom do."""
    opening = Prefix.similarity(old, new)
    ending = Postfix.similarity(old[opening:], new[opening:])
    return len(old[:opening].encode()) >= _SHORTEST_OPENING and opening + ending >= _ALIKE * len(old)


def only_adds(old: str, new: str) -> bool:
    """Whether the new text only adds to the old, so that whatever hides one must hide the other."""
    opening = Prefix.similarity(old, new)
    return opening > 0 and new[opening:].endswith(old[opening:])


def _words(piece: Piece) -> str:
    return piece.lines[0] if piece.kind == "row" else piece.content


def is_plain_edit(old: Piece, new: Piece) -> bool:
    return is_touch_up(_words(old), _words(new)) or (new.section == old.section and _words(old) in _words(new))


def rewording(old: Piece, candidates: Sequence[Piece]) -> Piece | None:
    """The candidate that is most likely the old piece in new words, if any is alike enough."""

    def likeness(new: Piece) -> float:
        alike = spelling(_words(old)[:_COMPARED_CHARS], _words(new)[:_COMPARED_CHARS])
        return alike + bool(new.ids & old.ids or is_plain_edit(old, new))

    best = max(candidates[:_MOST_COMPARED], key=likeness, default=None)
    return best if best and likeness(best) >= _ALIKE else None


def earlier_wording(entry: Entry, vanished: Iterable[Piece], rolled_back: bool) -> Piece | None:
    """What a typed entry was at the last sync, if it was moved or touched up since and so has another id."""
    text, typed = entry.content, (piece for piece in vanished if piece.is_typed and not entry.written_by_product)
    found = [
        old for old in typed if only_adds(old.content, text) or (not rolled_back and is_touch_up(old.content, text))
    ]
    return max(found, key=lambda piece: spelling(piece.content, text), default=None)


def renamed_headings(before: Sequence[Piece], after: Sequence[Piece]) -> dict[Section, Piece]:
    """For each heading that is gone, the new one under which most of its entries stand."""
    old, new = ({piece.section: piece for piece in side if piece.kind == HEADING} for side in (before, after))
    gone, come = old.keys() - new.keys(), new.keys() - old.keys()
    places = {piece.place[2]: piece.section for piece in after if piece.entry} if gone and come else {}
    sizes: Counter[Section] = Counter()
    moves: Counter[tuple[Section, Section]] = Counter()
    for piece in (piece for piece in before if piece.entry):
        for depth in range(1, len(piece.section) + 1):
            sizes[piece.section[:depth]] += 1
            moves[piece.section[:depth], places.get(piece.place[2], ())[:depth]] += 1
    return {a: new[b] for (a, b), count in moves.items() if a in gone and b in come and 2 * count > sizes[a]}


def with_headings(pieces: Sequence[Piece], renamed: dict[Section, Piece]) -> list[Piece]:
    return [
        replace(p, lines=renamed[p.section].lines) if p.kind == HEADING and p.section in renamed else p for p in pieces
    ]
