"""Recognising what a person did by hand, which leaves no record: a line reworded, a heading renamed."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

from rapidfuzz.distance import Postfix, Prefix

from ..core.entry import Entry
from ..text.similarity import spelling
from .pieces import HEADING, Piece, Section

_ALIKE = 0.6
_MOST_COMPARED, _COMPARED_CHARS = 200, 2000
_SHORTEST_OPENING = 3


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
