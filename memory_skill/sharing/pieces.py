"""Splits a file into the pieces that sync merges, each entry whole and under its headings, and joins them again."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from ..core.entry import Entry
from ..core.vocabulary import SYNCED_WHOLE
from ..files import notation
from ..files.encoding import Encoding, decode, detect, split_lines
from ..files.parser import Document

Section = tuple[tuple[int, str, int], ...]
"""For each heading above: its level, its title, and which one of that name it is."""
Place = tuple[str, Section, str, int]
"""The file, the section, the text, and which one of that text it is."""
FRONT, TITLE, HEADING, OTHER = "front", "title", "heading", "other"
_ARCHIVED = re.compile(r"^archive/[\d-]+/")
_WRITTEN_ID = re.compile(r"<!-- id:([\w-]{3,40})")


@dataclass(slots=True, eq=False)
class Piece:
    """An entry, a heading, the frontmatter or a loose line of one version of a file."""

    place: Place
    kind: str
    """One of the four above, or an entry's shape."""
    lines: list[str]
    entry: Entry | None
    ids: frozenset[str]
    gap: list[str]
    follows: Place | None

    @property
    def name(self) -> str:
        return self.place[0]

    @property
    def home(self) -> str:
        """Its file's name, the same before and after a log is archived."""
        return _ARCHIVED.sub("", self.name)

    @property
    def section(self) -> Section:
        return self.place[1]

    @property
    def content(self) -> str:
        return self.entry.content if self.entry else "\n".join(self.lines)

    @property
    def is_typed(self) -> bool:
        """Whether a person typed it, so that its id comes from its words and its file."""
        return self.entry is not None and "id" not in self.entry.meta

    @property
    def is_tombstone(self) -> bool:
        return self.entry is not None and self.entry.state == "forgotten"


def is_opaque(name: str) -> bool:
    """Whether the file is taken whole or not at all."""
    return name.startswith(SYNCED_WHOLE)


def _extents(document: Document, lines: list[str]) -> dict[int, tuple[int, str, Entry | None]]:
    """For the first line of each piece that is more than a loose line: its end, its kind and its entry."""
    found: dict[int, tuple[int, str, Entry | None]] = {}
    for number, heading in enumerate(document.headings):
        found[heading.line] = heading.line + 1, TITLE if not number and heading.level == 1 else HEADING, None
    for entry in [] if document.path.endswith("/DIGEST.md") else document.entries + document.repeats:
        start = entry.line - 1
        above = lines[start - 1] if start else ""
        if entry.shape in ("block", "file") and above and notation.split_comment(above)[0] == "":
            start -= 1  # its metadata is on the line above
        found[start] = entry.end_line, entry.shape, entry
    return found | ({0: (document.body_start, FRONT, None)} if document.body_start else {})


def split(name: str, scope: str, data: bytes) -> list[Piece]:
    if is_opaque(name):
        return []
    lines = [line.rstrip("\r\n") for line in split_lines(decode(data))]
    document = Document(name, scope, lines, name.rpartition("/")[0])
    extents, headings = _extents(document, lines), {heading.line: heading for heading in document.headings}
    pieces: list[Piece] = []
    counts: Counter[object] = Counter()
    section: Section = ()
    end = 0
    for start, line in enumerate(lines):
        if start < end or not (line.strip() or start in extents):
            continue
        gap, (end, kind, entry) = lines[end:start], extents.get(start, (start + 1, OTHER, None))
        while end - 1 > start and not lines[end - 1].strip():
            end -= 1
        if kind == HEADING:
            level, title = headings[start].level, headings[start].title
            section = tuple(outer for outer in section if outer[0] < level)
            counts[section, level, title] += 1
            section += ((level, title, counts[section, level, title]),)
        text = kind if kind in (FRONT, TITLE, HEADING) else "\n".join(map(str.rstrip, lines[start:end]))
        counts[section, text] += 1
        ids = {entry.id, entry.former_id or entry.id, *_WRITTEN_ID.findall(line)[-1:]} if entry else set()
        place, follows = (name, section, text, counts[section, text]), pieces[-1].place if pieces else None
        pieces.append(Piece(place, kind, lines[start:end], entry, frozenset(ids), gap, follows))
    return pieces


def _interleaved(ours: Sequence[Piece], theirs: Sequence[Piece], slots: Mapping[Place, Place]) -> Iterator[Piece]:
    """Both sides' pieces in order. One that only they have goes before the next piece that both have."""
    own, shared = {piece.place for piece in ours}, {slots.get(piece.place, piece.place) for piece in ours}
    before: defaultdict[Place, list[Piece]] = defaultdict(list)
    waiting: list[Piece] = []
    for piece in theirs:
        if piece.place not in own:
            waiting.append(piece)
        slot = slots.get(piece.place, piece.place)
        if slot in shared:
            before[slot] += waiting
            waiting = []
    for piece in ours:
        yield from before.pop(slots.get(piece.place, piece.place), ())
        yield piece
    yield from waiting


def weave(ours: Sequence[Piece], theirs: Sequence[Piece], slots: Mapping[Place, Place]) -> list[Piece]:
    """Every piece once, each in its own section. `slots` leads from a new version to the place of the old."""
    sections: list[defaultdict[Section, list[Piece]]] = [defaultdict(list, {(): []}), defaultdict(list, {(): []})]
    for side, pieces in zip(sections, (ours, theirs), strict=True):
        for piece in pieces:
            side[piece.section].append(piece)
    order = list(sections[0])
    previous: Section = ()
    for section in sections[1]:
        if section not in sections[0]:
            position = order.index(previous) + 1
            while position < len(order) and order[position][-1][0] > section[-1][0]:
                position += 1  # or it would take over those subsections
            order.insert(position, section)
        previous = section
    rank = {FRONT: 0, TITLE: 1, HEADING: 1}
    return [
        piece
        for section in order
        for piece in sorted(
            _interleaved(sections[0][section], sections[1][section], slots), key=lambda p: rank.get(p.kind, 2)
        )
    ]


def join(pieces: Iterable[Piece], like: bytes) -> bytes:
    """The pieces as a file, in the encoding and line ends of `like`."""
    lines: list[str] = []
    last = None
    for piece in pieces:
        if piece.follows == (last.place if last else None):
            lines += piece.gap
        elif last and (piece.kind == "paragraph" or not _is_tight(last, piece)):
            lines.append("")
        last = piece
        lines += piece.lines
    encoding = detect(like)
    ending = "\r\n" if "\r\n" in encoding.decode(like) else "\n"
    text = "".join(line + ending for line in lines)
    try:
        return encoding.encode(text)
    except UnicodeEncodeError:  # a peer's line has a character that this file's encoding lacks
        return Encoding().encode(text)


def _is_tight(first: Piece, second: Piece) -> bool:
    """Whether no blank line goes between the two, as between items of one list or rows of one table."""
    marks = {piece.lines[-1].lstrip()[:1] if piece.kind == OTHER else piece.kind for piece in (first, second)}
    return marks <= {"item", "-"} or marks <= {"row", "|"}
