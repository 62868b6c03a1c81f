"""Decides which pieces of two versions of a space stay. An entry goes only if something records that it should."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cache, cached_property

from ..core.entry import LOG, digest
from ..files import notation
from ..files.blocks import SYNC_CONFLICT
from ..files.encoding import decode
from .branch import PRIVATE, PURGED, UNDONE, Withdrawals
from .local_changes import (
    Past,
    earlier_wording,
    is_plain_edit,
    marks,
    only_adds,
    renamed_headings,
    rewording,
    with_headings,
)
from .pieces import Piece, Place, join, split

Files = Mapping[str, bytes]
Pieces = dict[Place, Piece]
_DISTINCT_BYTES = 30
"""Shorter words under another heading may mean something else."""
_OF_ITS_PLACE = ("id", "time", "date", "type", "from", "retired", "into")


def _by_id(pieces: Iterable[Piece]) -> defaultdict[str, list[Piece]]:
    found: defaultdict[str, list[Piece]] = defaultdict(list)
    for piece in pieces:
        for entry_id in piece.ids:
            found[entry_id].append(piece)
    return found


def _by_file(pieces: Iterable[Piece]) -> defaultdict[str, list[Piece]]:
    found: defaultdict[str, list[Piece]] = defaultdict(list)
    for piece in pieces:
        found[piece.home].append(piece)
    return found


def _began_as_typed(piece: Piece) -> bool:
    """Whether a person typed the entry. An `update` or a compaction may have written its id down since."""
    return piece.entry is not None and not (piece.entry.written_by_product or piece.is_tombstone)


def _says_the_same(first: Piece, second: Piece) -> bool:
    return (first.content, first.is_tombstone) == (second.content, second.is_tombstone)


def _clash_id(entry_id: str, piece: Piece) -> str:
    return digest("clash", entry_id, piece.content)


class Verdicts:
    def __init__(self, scope: str, base: Files, ours: Files, theirs: Files, past: Past, withdrawn: Withdrawals) -> None:
        self.versions, self.past, self.withdrawn = (dict(base), dict(ours), dict(theirs)), past, withdrawn
        self.split = cache(lambda name, data: split(name, scope, data))
        self.synced = [*self.pieces_of(base).values(), *self.pieces_of(theirs).values()]
        self._follow_renamed_headings()
        self.base, self.ours, self.theirs = map(self.pieces_of, self.versions)
        self._base_ids = _by_id(self.base.values())
        self._lifted = notation.lifted_ids(decode(ours.get(f"archive/{notation.LIFTED_FILE}", b"")))
        self.restored: list[Piece] = []
        self.disputed: set[str] = set()
        self.dropped: set[Place] = set()
        self.flagged: set[Place] = set()
        self.rewritten: Pieces = {}
        self.unsure: set[tuple[bool, str]] = set()
        """Each side's files from which something vanished."""
        self.successors: defaultdict[Place, list[Piece]] = defaultdict(list)
        self.stale = self._find_stale()
        self.dropped.update(piece.place for piece in self.stale)
        own, foreign = self._fresh(self.ours), self._fresh(self.theirs)
        self.gone = self._drop_withdrawn(own) + self._drop_forgotten(own, foreign)
        known = [piece for piece in self.base.values() if piece.place not in self.dropped]
        self._judge_absences(True, known, own)
        self._judge_absences(False, known, foreign)
        self._settle_rewordings()
        self._reconcile(_by_id(self._fresh(self.ours)), _by_id(self._fresh(self.theirs)))

    def pieces_of(self, files: Files) -> Pieces:
        return {piece.place: piece for name, data in files.items() for piece in self.split(name, data)}

    def _follow_renamed_headings(self) -> None:
        """Rename headings on the other side too, so that what it changed there lands under the new name."""
        base, ours, theirs = self.versions
        for side, other in ((ours, theirs), (theirs, ours)):
            changed = [n for n in base if n in side and n in other and side[n] != base[n] != other[n]]
            for name in changed:
                renamed = renamed_headings(self.split(name, base[name]), self.split(name, side[name]))
                renamed = {old: new for old, new in renamed.items() if marks(new)[0] not in self.past.outgrown}
                if renamed:
                    for files in (base, other):
                        files[name] = join(with_headings(self.split(name, files[name]), renamed), files[name])

    def _vanished(self, side: Pieces) -> list[Piece]:
        """The entries of the last sync whose ids this side no longer has."""
        held = _by_id(side.values())
        return [piece for piece in self.base.values() if piece.entry and not any(i in held for i in piece.ids)]

    def _fresh(self, side: Pieces) -> list[Piece]:
        """The entries that this side has added or changed since the last sync."""
        return [p for p in side.values() if p.entry and p.place not in self.base and p.place not in self.dropped]

    def _all(self) -> list[Piece]:
        return list((self.theirs | self.ours).values())

    def _find_stale(self) -> list[Piece]:
        """Our pieces that are old versions. The branch must know their entries, so a last copy is never dropped."""
        known = {*self._base_ids, *_by_id(self.theirs.values()), *self.withdrawn.reasons}
        return [
            piece
            for piece in self._fresh(self.ours)
            if piece.place not in self.theirs and not known.isdisjoint(piece.ids)
            if self.past.is_stale(piece, any(_says_the_same(piece, old) for old in self._in_base(piece)))
            or self._was_named_apart(piece)
        ]

    def _was_named_apart(self, piece: Piece) -> bool:
        """Whether the piece is our side of a clash as it was before a sync gave it its own id."""
        renamed = any(_clash_id(entry_id, piece) in self._base_ids for entry_id in piece.ids)
        return renamed and not self.past.meant(piece)

    def _in_base(self, piece: Piece) -> list[Piece]:
        return [old for entry_id in piece.ids for old in self._base_ids.get(entry_id, ())]

    def _as_typed(self, piece: Piece) -> Piece:
        return replace(piece, entry=piece.entry and self.past.as_typed(piece.entry))

    def _part_versions(self) -> None:
        """Unlink the two versions of a clash if a person removed its flag and kept both."""
        flags = (piece for piece in self.base.values() if piece.content.startswith(SYNC_CONFLICT))
        settled = {piece.name for piece in flags if piece.place not in self.ours and not self.past.erased(piece)}
        kept = {piece.entry.id for piece in self.ours.values() if piece.entry and piece.name in settled}
        if not self.past.rolled_back:
            self.withdrawn.versions = {link for link in self.withdrawn.versions if not kept.issuperset(link)}

    def _drop_withdrawn(self, own: list[Piece]) -> list[Piece]:
        """Drop the entries that either side purged or made private, and return them."""
        past, withdrawn = self.past, self.withdrawn
        shared = {*self._base_ids, *_by_id(self.theirs.values()), *withdrawn.reasons}
        withdrawn.revive(past.was_private.intersection(_by_id(own)) - past.private)
        vanished = self._vanished(self.ours)
        typed = [self._as_typed(piece) for piece in own if _began_as_typed(piece) and not self._in_base(piece)]
        for old in vanished:
            if by_peer := old.ids & withdrawn.hidden - past.private - past.purged:
                new = rewording(old, _by_file(typed)[old.home])
                edited = [new] if new and self._is_edit(old, new) else []
                for piece in edited + [piece for piece in typed if only_adds(old.content, piece.content)]:
                    withdrawn.hide(piece.ids, withdrawn.reasons[min(by_peer)])
        for entry in past.newly_private:
            earlier = None if entry.id in shared else earlier_wording(past.as_typed(entry), vanished, past.rolled_back)
            if earlier:
                withdrawn.add_versions({entry.id, *earlier.ids})
                withdrawn.hide({entry.id, *earlier.ids}, PRIVATE)
        self._part_versions()
        withdrawn.hide(past.private & shared, PRIVATE)
        withdrawn.hide(past.purged & shared, PURGED)
        hidden = withdrawn.hidden | past.purged | past.private
        gone = [piece for piece in [*self.base.values(), *self._all()] if not hidden.isdisjoint(piece.ids)]
        self.dropped.update(piece.place for piece in gone)
        return gone

    def _drop_forgotten(self, own: list[Piece], foreign: list[Piece]) -> list[Piece]:
        """Drop what either side forgot, with the other side's edits and copies of it, and return those pieces."""
        by_id, gone = _by_id(self._all()), []
        for fresh, other, side in ((own, foreign, self.ours), (foreign, own, self.theirs)):
            places = {piece.place for piece in fresh}
            forgotten = _by_id(piece for piece in fresh if piece.is_tombstone)
            rolled_back = self.past.rolled_back or side is self.theirs  # their touch-ups are on record
            for tombstone in (piece for piece in fresh if piece.is_tombstone and not self._in_base(piece)):
                earlier = tombstone.entry and earlier_wording(tombstone.entry, self._vanished(side), rolled_back)
                if earlier:
                    forgotten.update({entry_id: [tombstone] for entry_id in earlier.ids})
                    self.withdrawn.add_edit(earlier.ids, min(tombstone.ids))
            vanished = self._vanished(self.theirs if side is self.ours else self.ours)
            left = {piece.content for piece in vanished if piece.ids & forgotten.keys()}
            gone += [piece for piece in other if piece.is_typed and piece.content in left]  # moved to another file
            gone += [p for i in forgotten for p in by_id[i] if not p.is_tombstone and p.place not in places]
        for piece in own:
            buried = any(old.is_tombstone and not self.past.erased(old) for old in self._in_base(piece))
            if buried and piece.entry and "id" in piece.entry.meta and not self.past.meant(piece):
                gone.append(piece)
        self.dropped.update(piece.place for piece in gone)
        return gone

    def _is_recorded(self, is_ours: bool, old: Piece, fresh: Mapping[str, list[Piece]], held: Iterable[str]) -> bool:
        """Whether something explains why `old` is missing: a new version, a copy, an undo or a deletion."""
        successors = [new for entry_id in old.ids for new in fresh.get(entry_id, ()) if new.place not in self.dropped]
        if successors and not (is_ours and old.is_tombstone and not any(new.is_tombstone for new in successors)):
            self.successors[old.place] += [new for new in successors if not new.is_tombstone]
            return True
        has_copy = any(entry_id in held for entry_id in old.ids)
        if not is_ours:
            return has_copy
        if self.past.erased(old) and not has_copy and old.ids & self.past.undone:
            self.withdrawn.add(old.ids & self.past.undone, UNDONE)
            return True
        return has_copy and (self.past.erased(old) or self._was_deleted(old))

    def _was_deleted(self, old: Piece) -> bool:
        """Whether a person deleted this lifted copy. Our list still names it; an old backup would lack both."""
        is_copy = old.entry is not None and old.entry.kind != LOG and not old.ids.isdisjoint(self._lifted)
        return is_copy and not self.past.rolled_back and all(piece.name != old.name for piece in self.stale)

    def _is_edit(self, old: Piece, new: Piece) -> bool:
        """Whether `new` is an edit of `old`. A file that still has the last synced entry is not a restored backup."""
        if any(piece.name == old.name for piece in self._kept_newest):
            return True
        return not self.past.rolled_back and is_plain_edit(old, new)

    @cached_property
    def _kept_newest(self) -> list[Piece]:
        return [piece for piece in self.ours.values() if marks(piece)[0] in self.past.newest.get(piece.name, ())]

    def _chosen_over(self, old: Piece, remaining: list[Piece], flags: set[Place]) -> Piece | None:
        """The other side of a clash, if a person kept that and deleted this one with its flag."""
        flagged = {piece.place for piece in self.base.values() if piece.follows in flags} if remaining else set()
        linked = (piece for piece in remaining if self.withdrawn.are_versions(old.ids, piece.ids))
        return next(linked, None) or rewording(old, [p for p in remaining if flagged & {p.place, old.place}])

    def _judge_absences(self, is_ours: bool, known: list[Piece], fresh: list[Piece]) -> None:
        """Settle each entry that one side lacks: it is dropped if it was replaced or removed, and else restored."""
        side, other = (self.ours, self.theirs) if is_ours else (self.theirs, self.ours)
        fresh_ids, held = _by_id(fresh), _by_id(p for p in side.values() if p.place not in self.dropped)
        typed = [self._as_typed(p) for p in fresh if not self._in_base(p) and _began_as_typed(p)]
        by_words, by_file = {piece.content: piece for piece in typed}, _by_file(typed)
        absent = [piece for piece in known if piece.place not in side]
        aged = {piece.name for piece in self.stale}
        flags = {p.place for p in absent if p.content.startswith(SYNC_CONFLICT) and not (is_ours and p.name in aged)}
        remaining = _by_file(p for p in side.values() if p.entry and any(p.name == flag[0] for flag in flags))
        for old in (piece for piece in absent if piece.entry):
            if self._is_recorded(is_ours, old, fresh_ids, held):
                self.dropped.add(old.place)
                continue
            moved = by_words.get(old.content)
            if moved and moved.section != old.section and len(old.content.encode()) < _DISTINCT_BYTES:
                moved = None
            chosen = self._chosen_over(old, remaining[old.home], flags)
            new = None if old.is_tombstone else moved or chosen or rewording(old, by_file[old.home])
            if new and (moved or chosen or not is_ours or (old.name not in aged and self._is_edit(old, new))):
                by_file[old.home] = [piece for piece in by_file[old.home] if piece is not new]
                self.successors[old.place].append(side[new.place])
                self.dropped.add(old.place)
                self.withdrawn.add_edit(old.ids - new.ids if is_ours else (), min(new.ids))
            elif not (is_ours or old.ids.isdisjoint(self.withdrawn.theirs)):
                self.dropped.add(old.place)
            elif old.place in other:
                self.restored.append(old)
                self.unsure.add((is_ours, old.name))
                self._dispute([old, new] if new else [])
                for longer in (piece for piece in typed if only_adds(old.content, piece.content)):
                    self.withdrawn.add_versions(old.ids | longer.ids)

    def _dispute(self, pieces: list[Piece]) -> None:
        self.disputed.update(piece.name for piece in pieces)
        self.flagged.update(piece.place for piece in pieces)

    def _settle_rewordings(self) -> None:
        """Settle typed lines that got new words, and so a new id, while the other side changed or moved them."""
        for place, pieces in self.successors.items():
            old = self.base[place]
            changed = [piece for piece in pieces if piece.content != old.content]
            if len({piece.content for piece in changed}) > 1:
                self._dispute(changed)
                self.withdrawn.add_versions(entry_id for piece in changed for entry_id in piece.ids)
            elif changed and changed[0].ids.isdisjoint(old.ids):
                for moved in (piece for piece in pieces if piece not in changed):
                    self.dropped.add((changed[0] if moved.name == old.name else moved).place)
                    self.rewritten[moved.place] = replace(moved, lines=changed[0].lines)
                    self.gone.append(moved)

    def _name_apart(self, entry_id: str, own: list[Piece], their_words: set[str]) -> None:
        """Give our side of a clash its own id, or later merges would take it for a rewording of theirs."""
        for piece in own:
            if piece.entry and piece.kind == "item" and piece.content not in their_words and not piece.is_tombstone:
                meta = piece.entry.meta | {"id": _clash_id(entry_id, piece)}
                lines = notation.as_item(notation.write(piece.content, meta))
                self.rewritten[piece.place] = replace(piece, lines=lines)
                self.withdrawn.add_versions({entry_id, meta["id"]})

    def _reconcile(self, own: Mapping[str, list[Piece]], foreign: Mapping[str, list[Piece]]) -> None:
        """Give the copies of an entry that both sides changed both changes, or a flag if the words clash."""
        for entry_id in sorted(own.keys() & foreign.keys()):
            before = [old.entry for old in self._base_ids.get(entry_id, ()) if old.entry]
            pieces = [p for p in {p.place: p for p in own[entry_id] + foreign[entry_id]}.values() if p.entry]
            words = {piece.content for piece in pieces} - {entry.content for entry in before}
            if len(words) > 1 and not all(piece.is_tombstone for piece in pieces):
                self._dispute(pieces)
                self._name_apart(entry_id, own[entry_id], {piece.content for piece in foreign[entry_id]})
                continue
            changes: dict[str, str] = {}
            for meta in (piece.entry.meta for piece in reversed(pieces) if piece.entry):
                keys = {*meta, *(key for entry in before for key in entry.meta)}.difference(_OF_ITS_PLACE)
                changes |= {k: meta.get(k, "") for k in keys if all(meta.get(k) != e.meta.get(k) for e in before)}
            sections = {old.section for old in self._base_ids.get(entry_id, ())}
            pieces.sort(key=lambda piece: piece.section in sections)  # of two in one file, the moved one stays
            written = set()
            for piece in pieces:
                assert piece.entry is not None
                content, meta = min(words, default=piece.content), piece.entry.meta | changes
                if (piece.name, content, piece.entry.state) in written:
                    self.dropped.add(piece.place)
                elif piece.kind == "item" and (content, meta) != (piece.content, piece.entry.meta):
                    lines = notation.as_item(notation.write(content, meta | {"id": piece.entry.id}))
                    self.rewritten[piece.place] = replace(piece, lines=lines)
                else:
                    content = piece.content
                written.add((piece.name, content, piece.entry.state))
