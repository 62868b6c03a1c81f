"""Merging two versions of a space. An entry goes only where something records that it should; absence is no record."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from pathlib import PurePosixPath

from ...exit_check import Quotations, quotes_entries
from ...language.similarity import spelling
from ...markdown import notation
from ...markdown.body import SYNC_CONFLICT
from ...markdown.encoding import detect
from ...storage.journal import checksum
from .past import Past, marks
from .pieces import FRONT, HEADING, TITLE, Piece, Place, is_opaque, join, split, weave
from .withdrawals import PRIVATE, PURGED, UNDONE, Withdrawals

Files = Mapping[str, bytes]
Pieces = dict[Place, Piece]
_FLAG = f"{SYNC_CONFLICT} both versions follow -->"
_REWORDED = 0.6
_MOST_COMPARED = 200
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
        found[piece.name].append(piece)
    return found


def _rewording(old: Piece, candidates: Sequence[Piece]) -> Piece | None:
    def likeness(new: Piece) -> float:
        contains = new.section == old.section and old.content in new.content
        return 1 if contains or new.ids & old.ids else spelling(old.content[:2000], new.content[:2000])

    best = max(candidates[:_MOST_COMPARED], key=likeness, default=None)
    return best if best and likeness(best) >= _REWORDED else None


def scrubbed(name: str, data: bytes, quotations: Quotations) -> bytes:
    """A digest or a checkpoint without the words of entries that are gone."""
    if not quotations.ids or not quotes_entries(PurePosixPath(name)):
        return data
    encoding = detect(data)
    return encoding.encode(quotations.scrubbed(encoding.decode(data), "(private)", is_opaque(name)))


class Merge:
    def __init__(self, scope: str, base: Files, ours: Files, theirs: Files, past: Past, withdrawn: Withdrawals) -> None:
        self._files, self._past, self.withdrawn = (base, ours, theirs), past, withdrawn
        self._split = cache(lambda name, data: [] if is_opaque(name) else split(name, scope, data))
        self.base, self.ours, self.theirs = map(self.pieces_of, self._files)
        self._base_ids = _by_id(self.base.values())
        self.restored: list[Piece] = []
        self.restored_files: list[str] = []
        self.disputed: set[str] = set()
        self._dropped: set[Place] = set()
        self._flagged: set[Place] = set()
        self._rewritten: Pieces = {}
        self._unsure: set[tuple[bool, str]] = set()
        """Each side's files from which something vanished."""
        self._successors: defaultdict[Place, list[Piece]] = defaultdict(list)
        self.stale = self._find_stale()
        self._dropped.update(piece.place for piece in self.stale)
        own, foreign = self._fresh(self.ours), self._fresh(self.theirs)
        gone = self._drop_withdrawn(own) + self._drop_forgotten(own, foreign)
        known = [piece for piece in self.base.values() if piece.place not in self._dropped]
        self._judge_absences(True, known, own)
        self._judge_absences(False, known, foreign)
        self._reconcile(_by_id(self._fresh(self.ours)), _by_id(self._fresh(self.theirs)))
        quotations = Quotations((piece.entry for piece in gone if piece.entry), withdrawn.hidden)
        self.files = {name: scrubbed(name, data, quotations) for name, data in self._merged_files().items()}

    def pieces_of(self, files: Files) -> Pieces:
        return {piece.place: piece for name, data in files.items() for piece in self._split(name, data)}

    def _fresh(self, side: Pieces) -> list[Piece]:
        return [p for p in side.values() if p.entry and p.place not in self.base and p.place not in self._dropped]

    def _all(self) -> list[Piece]:
        return list((self.theirs | self.ours).values())

    def _find_stale(self) -> list[Piece]:
        """Only of entries that the branch still accounts for, so that a last copy is never dropped."""
        known = {*self._base_ids, *_by_id(self.theirs.values()), *self.withdrawn.reasons}
        return [
            piece
            for piece in self._fresh(self.ours)
            if piece.place not in self.theirs and not known.isdisjoint(piece.ids)
            if self._past.is_stale(piece, any(piece.content == old.content for old in self._in_base(piece)))
        ]

    def _in_base(self, piece: Piece) -> list[Piece]:
        return [old for entry_id in piece.ids for old in self._base_ids.get(entry_id, ())]

    def _drop_withdrawn(self, own: list[Piece]) -> list[Piece]:
        past, withdrawn = self._past, self.withdrawn
        shared = {*self._base_ids, *_by_id(self.theirs.values()), *withdrawn.reasons}
        withdrawn.revive(past.was_private.intersection(_by_id(own)) - past.private)
        typed = _by_file(piece for piece in own if piece.entry and "id" not in piece.entry.meta)
        for old in () if past.rolled_back else self.base.values():
            # Reworded here while a peer withdrew it.
            if (
                old.place not in self.ours
                and old.ids.isdisjoint(past.private | past.purged)
                and old.ids & withdrawn.hidden
            ):
                new = _rewording(old, [piece for piece in typed[old.name] if not self._in_base(piece)])
                withdrawn.hide(new.ids if new else (), withdrawn.reasons[min(old.ids & withdrawn.hidden)])
        withdrawn.hide(past.private & shared, PRIVATE)
        withdrawn.hide(past.purged & shared, PURGED)
        hidden = withdrawn.hidden | past.purged | past.private
        gone = [piece for piece in [*self.base.values(), *self._all()] if not hidden.isdisjoint(piece.ids)]
        self._dropped.update(piece.place for piece in gone)
        return gone

    def _drop_forgotten(self, own: list[Piece], foreign: list[Piece]) -> list[Piece]:
        """Whatever the other side did with the entry meanwhile, and what upkeep made of an old version of it."""
        by_id, gone = _by_id(self._all()), []
        for fresh in (own, foreign):
            places = {piece.place for piece in fresh}
            forgotten = _by_id(piece for piece in fresh if piece.is_tombstone)
            gone += [p for i in forgotten for p in by_id[i] if not p.is_tombstone and p.place not in places]
        for piece in own:
            buried = any(old.is_tombstone and not self._past.erased(old) for old in self._in_base(piece))
            if buried and piece.entry and "id" in piece.entry.meta and not self._past.meant(piece):
                gone.append(piece)
        self._dropped.update(piece.place for piece in gone)
        return gone

    def _is_recorded(self, is_ours: bool, old: Piece, fresh: Mapping[str, list[Piece]], held: Iterable[str]) -> bool:
        successors = [new for entry_id in old.ids for new in fresh.get(entry_id, ()) if new.place not in self._dropped]
        if successors and not (is_ours and old.is_tombstone and not any(new.is_tombstone for new in successors)):
            self._successors[old.place] += [
                new for new in successors if new.content != old.content and not new.is_tombstone
            ]
            return True
        has_copy = any(entry_id in held for entry_id in old.ids)
        if not is_ours:
            return has_copy
        if self._past.erased(old) and not has_copy and old.ids & self._past.undone:
            self.withdrawn.add(old.ids & self._past.undone, UNDONE)
            return True
        return self._past.erased(old) and has_copy

    def _judge_absences(self, is_ours: bool, known: list[Piece], fresh: list[Piece]) -> None:
        side, other = (self.ours, self.theirs) if is_ours else (self.theirs, self.ours)
        fresh_ids, held = _by_id(fresh), _by_id(p for p in side.values() if p.place not in self._dropped)
        typed = [p for p in fresh if not self._in_base(p) and p.entry and "id" not in p.entry.meta]
        by_words, by_file = {piece.content: piece for piece in typed}, _by_file(typed)
        absent = [piece for piece in known if piece.place not in side]
        settled = {piece.name for piece in absent if piece.content.startswith(SYNC_CONFLICT)}
        remaining = _by_file(p for p in side.values() if p.entry and p.name in settled)
        aged = {piece.name for piece in self.stale}
        for old in (piece for piece in absent if piece.entry):
            if self._is_recorded(is_ours, old, fresh_ids, held):
                self._dropped.add(old.place)
                continue
            moved = by_words.get(old.content)
            if moved and moved.section != old.section and len(old.content.encode()) < _DISTINCT_BYTES:
                moved = None
            new = None if old.is_tombstone else moved or _rewording(old, remaining[old.name] or by_file[old.name])
            if new and (moved or not is_ours or not (self._past.rolled_back or old.name in aged)):
                by_file[old.name] = [piece for piece in by_file[old.name] if piece is not new]
                self._successors[old.place].append(new)
                self._dropped.add(old.place)
                self.withdrawn.add_edit(old.ids - new.ids if is_ours else (), min(new.ids))
            elif not (is_ours or old.ids.isdisjoint(self.withdrawn.theirs)):
                self._dropped.add(old.place)
            elif old.place in other:
                self.restored.append(old)
                self._unsure.add((is_ours, old.name))
                self._dispute([old, new] if new else [])

    def _dispute(self, pieces: list[Piece]) -> None:
        self.disputed.update(piece.name for piece in pieces)
        self._flagged.update(piece.place for piece in pieces)

    def _reconcile(self, own: Mapping[str, list[Piece]], foreign: Mapping[str, list[Piece]]) -> None:
        """Where both sides changed one entry, its copies get both changes, or a flag if the words clash."""
        for pair in self._successors.values():
            self._dispute(pair if len({piece.content for piece in pair}) > 1 else [])
        for entry_id in sorted(own.keys() & foreign.keys()):
            before = [old.entry for old in self._base_ids.get(entry_id, ()) if old.entry]
            pieces = [p for p in {p.place: p for p in own[entry_id] + foreign[entry_id]}.values() if p.entry]
            words = {piece.content for piece in pieces} - {entry.content for entry in before}
            if len(words) > 1 and not all(piece.is_tombstone for piece in pieces):
                self._dispute(pieces)
                continue
            changes: dict[str, str] = {}
            for meta in (piece.entry.meta for piece in reversed(pieces) if piece.entry):
                keys = {*meta, *(key for entry in before for key in entry.meta)}.difference(_OF_ITS_PLACE)
                changes |= {k: meta.get(k, "") for k in keys if all(meta.get(k) != e.meta.get(k) for e in before)}
            written = set()
            for piece in pieces:
                assert piece.entry is not None
                content, meta = min(words, default=piece.content), piece.entry.meta | changes
                if (piece.name, content, piece.entry.state) in written:
                    self._dropped.add(piece.place)
                elif piece.kind == "item" and (content, meta) != (piece.content, piece.entry.meta):
                    lines = notation.as_item(notation.write(content, meta | {"id": piece.entry.id}))
                    self._rewritten[piece.place] = replace(piece, lines=lines)
                else:
                    content = piece.content
                written.add((piece.name, content, piece.entry.state))

    def _merged_files(self) -> dict[str, bytes]:
        merged: dict[str, bytes | None] = {}
        for name in sorted({name for files in self._files for name in files}):
            base, ours, theirs = (files.get(name) for files in self._files)
            merged |= self._whole(name, base, ours, theirs) if is_opaque(name) else {name: self._woven(name)}
        return {name: data for name, data in merged.items() if data is not None}

    def _whole(
        self, name: str, base: bytes | None, ours: bytes | None, theirs: bytes | None
    ) -> dict[str, bytes | None]:
        past, own = self._past, checksum(ours)
        if ours in (base, theirs):
            return {name: theirs}
        if past.saved.get(name, "") != own and (ours is None or f"{name} {own}" in past.outgrown):
            self.restored_files += [name] * (theirs is not None)
            return {name: theirs}
        if theirs in (base, None) or ours is None:
            return {name: ours if theirs == base or ours is not None else theirs}
        self.disputed.add(name)
        path = PurePosixPath(name)
        return {name: ours, str(path.with_stem(f"{path.stem}.theirs-{str(checksum(theirs))[:7]}")): theirs}

    def _stays(self, piece: Piece) -> bool:
        """A line that is no entry goes with either side's word, unless entries vanished along with it."""
        if piece.entry or piece.place not in self.base or piece.kind == TITLE:
            return piece.place not in self._dropped
        if piece.place not in self.ours:
            is_derived = piece.name.endswith("/DIGEST.md") and not self._past.erased(piece)
            return is_derived or (True, piece.name) in self._unsure
        return piece.place in self.theirs or (False, piece.name) in self._unsure

    def _version(self, piece: Piece) -> Piece:
        """A title or frontmatter keeps its place when its text changes."""
        base, theirs = self.base.get(piece.place), self.theirs.get(piece.place)
        if piece.kind not in (FRONT, TITLE) or not theirs or theirs.lines == piece.lines:
            return self._rewritten.get(piece.place, piece)
        if (base and base.lines == piece.lines) or marks(piece)[0] in self._past.outgrown:
            return theirs
        if piece.kind == TITLE or (base and base.lines == theirs.lines):
            return piece
        self.disputed.add(piece.name)
        return replace(piece, lines=[*piece.lines, _FLAG, "```yaml", *theirs.lines[1:-1], "```"])

    def _woven(self, name: str) -> bytes | None:
        base, ours, theirs = (files.get(name) for files in self._files)
        own, foreign = ([] if data is None else self._split(name, data) for data in (ours, theirs))
        pieces = weave(foreign, own) if ours == base else weave(own, foreign)
        kept = [piece for piece in pieces if self._stays(piece)]
        if base is not None and None in (ours, theirs) and all(p.kind in (TITLE, HEADING, FRONT) for p in kept):
            emptied = any(piece.entry for piece in self._split(name, base)) or self._past.saved.get(name, "") is None
            return None if emptied else theirs
        needed = {piece.section[:depth] for piece in kept for depth in range(len(piece.section) + 1)}
        places = {piece.place for piece in kept}
        heads = (FRONT, HEADING) if None in (ours, theirs) else (HEADING,)
        kept = [self._version(p) for p in pieces if p.place in places or (p.kind in heads and p.section in needed)]
        flagged = next((n for n, piece in enumerate(kept) if piece.place in self._flagged), None)
        if flagged is not None:
            kept[flagged] = replace(kept[flagged], lines=[_FLAG, *kept[flagged].lines])
        result = Counter((piece.place, *piece.lines) for piece in kept)
        for data, side in [(ours, own), (theirs, foreign)][:: -1 if ours == base else 1]:
            if data is not None and Counter((piece.place, *piece.lines) for piece in side) == result:
                return data
        return join(kept, ours or theirs or b"") if kept else None

    def outgrown(self, merged: Pieces) -> set[str]:
        """The marks of what the merge leaves behind."""
        base, _, theirs = self._files
        files = {
            f"{n} {checksum(data)}"
            for side in (base, theirs)
            for n, data in side.items()
            if self.files.get(n) != data and is_opaque(n)
        }
        left = [
            p
            for side in (self.base, self.theirs)
            for p in side.values()
            if p.place not in merged or merged[p.place].lines != p.lines
        ]
        return files.union(*map(marks, left))
