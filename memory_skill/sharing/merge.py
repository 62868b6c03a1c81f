"""Builds the merged files of a space, once it is settled which pieces stay."""

from dataclasses import replace
from pathlib import PurePosixPath

from ..exit_check import Quotations, quotes_entries
from ..files.blocks import SYNC_CONFLICT
from ..files.encoding import detect
from ..files.journal import checksum
from .local_changes import marks
from .pieces import FRONT, HEADING, TITLE, Piece, is_opaque, join, weave
from .verdicts import Verdicts

_FLAG = f"{SYNC_CONFLICT} both versions follow -->"


def scrubbed(name: str, data: bytes, quotations: Quotations) -> bytes:
    """A digest or a checkpoint without the words of entries that are gone."""
    if not quotations.ids or not quotes_entries(PurePosixPath(name)):
        return data
    encoding = detect(data)
    return encoding.encode(quotations.scrubbed(encoding.decode(data), "(removed)", is_opaque(name)))


class Merge:
    def __init__(self, verdicts: Verdicts) -> None:
        self._verdicts, self._past, self._split = verdicts, verdicts.past, verdicts.split
        self._base, self._ours, self._theirs = verdicts.base, verdicts.ours, verdicts.theirs
        self.withdrawn, self.disputed = verdicts.withdrawn, set(verdicts.disputed)
        self.restored_files: list[str] = []
        self._common = self._base.keys() & self._ours.keys() & self._theirs.keys()
        self._slots = {new.place: old for old, pieces in verdicts.successors.items() for new in pieces}
        quotations = Quotations((piece.entry for piece in verdicts.gone if piece.entry), self.withdrawn.hidden)
        self.files = {name: scrubbed(name, data, quotations) for name, data in self._merged_files().items()}
        self.pieces = verdicts.pieces_of(self.files)
        for piece in (piece for piece in self.pieces.values() if piece.name in self.disputed):
            if piece.entry and piece.ids - {piece.entry.id, piece.entry.former_id}:
                self.withdrawn.add_versions(piece.ids)  # the second line with one id is given another

    def _merged_files(self) -> dict[str, bytes]:
        merged: dict[str, bytes | None] = {}
        for name in sorted({name for files in self._verdicts.versions for name in files}):
            base, ours, theirs = (files.get(name) for files in self._verdicts.versions)
            merged |= self._whole(name, base, ours, theirs) if is_opaque(name) else {name: self._woven(name)}
        return {name: data for name, data in merged.items() if data is not None}

    def _whole(
        self, name: str, base: bytes | None, ours: bytes | None, theirs: bytes | None
    ) -> dict[str, bytes | None]:
        """Merge a file that is taken whole. If both sides changed it, theirs is kept under a second name."""
        past, own = self._past, checksum(ours)
        if ours in (base, theirs):
            return {name: theirs}
        if past.saved.get(name, "") != own and (ours is None or f"{name} {own}" in past.outgrown):
            if theirs is not None:
                self.restored_files.append(name)
            return {name: theirs}
        if theirs in (base, None) or ours is None:
            return {name: ours if theirs == base or ours is not None else theirs}
        self.disputed.add(name)
        path = PurePosixPath(name)
        return {name: ours, str(path.with_stem(f"{path.stem}.theirs-{str(checksum(theirs))[:7]}")): theirs}

    def _stays(self, piece: Piece) -> bool:
        """Whether the piece is kept. Either side may delete a loose line, unless entries vanished along with it."""
        if piece.entry or piece.place not in self._base or piece.kind == TITLE:
            return piece.place not in self._verdicts.dropped
        if piece.place not in self._ours:
            is_derived = piece.name.endswith("/DIGEST.md") and not self._past.erased(piece)
            return is_derived or (True, piece.name) in self._verdicts.unsure
        return piece.place in self._theirs or (False, piece.name) in self._verdicts.unsure

    def _version(self, piece: Piece) -> Piece:
        """The piece as it will be written. A title or frontmatter keeps its place when its text changes."""
        base, theirs = self._base.get(piece.place), self._theirs.get(piece.place)
        if piece.kind not in (FRONT, TITLE) or not theirs or theirs.lines == piece.lines:
            return self._verdicts.rewritten.get(piece.place, piece)
        if (base and base.lines == piece.lines) or marks(piece)[0] in self._past.outgrown:
            return theirs
        if piece.kind == TITLE or (base and base.lines == theirs.lines):
            return piece
        self.disputed.add(piece.name)
        return replace(piece, lines=[*piece.lines, _FLAG, "```yaml", *theirs.lines[1:-1], "```"])

    def _woven(self, name: str) -> bytes | None:
        """Merge a markdown file piece by piece. Returns None if nothing is left of it."""
        base, ours, theirs = (files.get(name) for files in self._verdicts.versions)
        own, foreign = ([] if data is None else self._split(name, data) for data in (ours, theirs))
        orders = [
            [p.place for p in side if p.place in self._common]
            for side in (self._split(name, base or b""), own, foreign)
        ]
        theirs_leads = ours == base or orders[0] == orders[1] != orders[2]
        pieces = weave(foreign, own, self._slots) if theirs_leads else weave(own, foreign, self._slots)
        kept = [piece for piece in pieces if self._stays(piece)]
        if base is not None and None in (ours, theirs) and all(p.kind in (TITLE, HEADING, FRONT) for p in kept):
            emptied = any(piece.entry for piece in self._split(name, base)) or self._past.saved.get(name, "") is None
            return None if emptied else theirs
        needed = {piece.section[:depth] for piece in kept for depth in range(len(piece.section) + 1)}
        places = {piece.place for piece in kept}
        heads = (FRONT, HEADING) if None in (ours, theirs) else (HEADING,)
        kept = [self._version(p) for p in pieces if p.place in places or (p.kind in heads and p.section in needed)]
        flagged = next((n for n, piece in enumerate(kept) if piece.place in self._verdicts.flagged), None)
        if flagged is not None:
            kept[flagged] = replace(kept[flagged], lines=[_FLAG, *kept[flagged].lines])
        result = [(piece.place, piece.lines) for piece in kept]
        sides = [(ours, own), (theirs, foreign)]
        if ours == base:
            sides.reverse()
        for data, side in sides:  # a side that equals the result keeps its bytes
            if data is not None and [(piece.place, piece.lines) for piece in side] == result:
                return data
        return join(kept, ours or theirs or b"") if kept else None

    def newest(self) -> dict[str, list[str]]:
        """For each file that gains entries, their marks. Ours count only where none of theirs came."""
        found: dict[bool, dict[str, list[str]]] = {False: {}, True: {}}
        for piece in (piece for piece in self.pieces.values() if piece.entry and piece.place not in self._base):
            found[piece.place in self._ours].setdefault(piece.name, []).append(marks(piece)[0])
        return found[True] | found[False]

    def outgrown(self) -> set[str]:
        """The marks of what the merge leaves behind."""
        merged = self.pieces
        base, _, theirs = self._verdicts.versions
        files = {
            f"{n} {checksum(data)}"
            for side in (base, theirs)
            for n, data in side.items()
            if self.files.get(n) != data and is_opaque(n)
        }
        left = [p for p in self._verdicts.synced if p.place not in merged or merged[p.place].lines != p.lines]
        return files.union(*map(marks, left))
