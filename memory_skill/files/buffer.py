"""A file being changed in memory, and where an entry goes in it. An edit touches one span and no other byte."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from ..core import limits
from ..core.entry import LOG, Entry
from ..core.errors import Conflict
from ..core.vocabulary import GENERIC_TITLES, SECTION_TITLES
from ..messages import N_, tr
from ..text import lexicon
from ..text.patterns import simplified
from ..text.prose import language, main_language, spelt_like
from ..text.structure import binds, heading_type
from . import notation
from .blocks import MARKER
from .encoding import Encoding, decode, detect, mixed_encoding_problem, readable, split_lines
from .parser import Document

_DAMAGED = N_("{} has a damaged encoding and is not written. Save it as UTF-8, then try again.")


def read_bytes(path: Path, limit: int) -> bytes | None:
    try:
        with path.open("rb") as file:
            data = file.read(limit + 1)
    except (FileNotFoundError, NotADirectoryError):
        return None
    if len(data) > limit:
        raise Conflict(tr("{} is larger than {} MB. Split it, then try again.", path, limit // limits.MEGABYTE))
    return data


def _line_ending(text: str) -> str:
    """The line ending that most of a text's lines have."""
    if text.count("\r\n") * 2 > text.count("\n"):
        return "\r\n"
    return "\r" if "\r" in text and "\n" not in text else "\n"


class Buffer:
    """One file's lines, to be edited in memory and saved by a transaction."""

    def __init__(self, path: Path, scope: str, binary: bool = False, subfolder: str = "") -> None:
        self.path, self.scope, self.binary, self.subfolder = path, scope, binary, subfolder
        self.start_from(read_bytes(path, limits.ARTIFACT_BYTES if binary else limits.FILE_BYTES))

    def start_from(self, original: bytes | None) -> None:
        """Take these bytes as the file's unchanged content. None means that there is no file."""
        self.original = original
        if self.binary:
            self.encoding = Encoding("latin-1")
        else:
            self.encoding = detect(original) if original else Encoding()
        text = self.encoding.decode(original or b"")
        if self.encoding.encode(text) != (original or b""):
            raise Conflict(tr(_DAMAGED, self.path))
        self.original_lines = [text] if self.binary else split_lines(text)
        self.lines = list(self.original_lines)
        self.exists = original is not None
        self.ending = _line_ending(text)
        self._document: Document | None = None

    @property
    def text(self) -> str:
        return "".join(self.lines)

    @property
    def data(self) -> bytes | None:
        try:
            return self.encoding.encode(self.text) if self.exists else None
        except UnicodeEncodeError as error:
            message = N_("{} is in {}, which has no {!r}. Save it as UTF-8, then try again.")
            raise Conflict(tr(message, self.path, self.encoding.name, error.object[error.start])) from None

    @property
    def document(self) -> Document:
        if self._document is None:
            self._document = Document(str(self.path), self.scope, self.lines, self.subfolder)
        return self._document

    def set_lines(self, lines: list[str] | None) -> None:
        """Replace the whole file; None deletes it."""
        self.lines, self.exists, self._document = lines or [], lines is not None, None

    def set_data(self, data: bytes | None) -> None:
        if self.binary:
            self.set_lines(None if data is None else [data.decode("latin-1")])
        else:
            self.encoding = self.encoding if data is None else detect(data)
            self.set_lines(None if data is None else split_lines(self.encoding.decode(data)))

    def require_writable(self) -> None:
        if any(line.startswith("<<<<<<< ") for line in self.lines) and self.document.conflicted:
            raise Conflict(
                tr("{} holds git conflict markers and is not written. Resolve them, then try again.", self.path)
            )

    def require_faithful(self) -> None:
        """Raise unless the text, once saved, is read back as it is here."""
        if self.binary or not self.exists:
            return
        data = self.data or b""
        if len(data) > limits.FILE_BYTES:
            raise Conflict(tr("{} would grow past 8 MB. Move some of it to another file, then try again.", self.path))
        if decode(data) != self.text:
            raise Conflict(
                tr("{} would be read in another encoding afterwards. Save it as UTF-8, then try again.", self.path)
            )

    def require_one_encoding(self) -> None:
        """Raise if it is unclear in which encoding new text belongs."""
        if self.encoding.codec != "utf-8":
            if problem := mixed_encoding_problem(self.original or b"", self.encoding):
                raise Conflict(f"{self.path}:{problem[0]}: {problem[1]}")
            return
        lines = [line for line in self.original_lines if not line.isascii()]
        if 2 * sum(readable(line) != line for line in lines) > max(len(lines), 2):
            raise Conflict(tr(_DAMAGED, self.path))

    def splice(self, start: int, end: int, new: list[str]) -> None:
        """Replace lines[start:end] with lines given without their ends."""
        self.splice_all([(start, end, new)])

    def splice_all(self, edits: Iterable[tuple[int, int, list[str]]]) -> None:
        """Make several splices. They must not overlap, and the last in the file comes first."""
        self.require_writable()
        lines = list(self.lines)
        for start, end, new in edits:
            added = [line + self.ending for line in new]
            if lines and not lines[-1].endswith(("\n", "\r")):
                if start == len(lines):
                    lines[-1] += self.ending
                elif end == len(lines) and new:
                    added[-1] = new[-1]
            lines[start:end] = added
        self.set_lines(lines)

    def find(self, entry_id: str) -> list[Entry]:
        return list(self.document.by_id.get(entry_id, ()))

    def _extent(self, entry: Entry) -> tuple[int, int]:
        """The entry's lines, with a comment that stands above it."""
        if entry.shape == "summary":
            raise Conflict(tr("{} is the description in the frontmatter of {}. Edit it there.", entry.id, self.path))
        start = entry.line - 1
        if entry.shape in ("block", "file") and start > 0:
            text_above, meta_above = notation.split_comment(self.lines[start - 1])
            if meta_above and not text_above:
                start -= 1
        return start, entry.end_line

    def remove(self, *entries: Entry) -> None:
        """Remove entries of the current document."""
        if any(entry.shape == "file" for entry in entries):  # its frontmatter is part of it
            self.set_lines(None)
            return
        gone: set[int] = set()
        for start, end in sorted(set(map(self._extent, entries)), reverse=True):
            gone.update(range(start, end))
            while end in gone:
                end += 1
            if start > 0 and end < len(self.lines) and not (self.lines[start - 1].strip() or self.lines[end].strip()):
                gone.add(end)  # or two blank lines would meet
        if gone:
            self.splice_all((number, number + 1, []) for number in sorted(gone, reverse=True))

    def rewrite(self, entry: Entry, content: str, meta: dict[str, str]) -> None:
        """Give an entry of the current document new text or metadata. Its id is written down so that it stays."""
        start, end = self._extent(entry)
        meta = {key: value for key, value in {**meta, "id": entry.id}.items() if value and key != "description"}
        old = [line.rstrip("\r\n") for line in self.lines[entry.line - 1 : end]]
        unchanged = content == entry.content
        if unchanged and any(readable(line) != line for line in old):
            raise Conflict(
                tr("{}:{} holds bytes that cannot be read. Retype them, then try again.", self.path, entry.line)
            )
        before = self.lines
        if entry.shape in ("block", "file"):
            if unchanged:
                self.splice(start, entry.line - 1, [notation.comment(meta)])
            else:
                self.splice(start, end, [notation.comment(meta), *content.split("\n")])
        elif entry.shape == "row":
            row = content.rpartition("\n")[2].rstrip().removesuffix("|").rstrip()
            self.splice(start, end, [f"{row} {notation.comment(meta)} |"])
        else:
            marker = MARKER.match(old[0]) if entry.shape == "item" else None
            lines = notation.as_item(notation.write(content, meta, unchanged), marker[0].ljust(2) if marker else "")
            if unchanged and len(lines) == len(old) and (len(old) == 1 or not old[-1].endswith("-->")):
                self.splice(start, start + 1, lines[:1])
            else:
                self.splice(start, end, lines)
        if self._holds(entry.id, content, meta):
            return
        # The new text does not fit the old shape, and a list item can hold anything.
        self.set_lines(before)
        if entry.shape == "row":
            raise Conflict(
                tr("{} is a table row. Give its header and row as `fetch` shows them, or edit {}.", entry.id, self.path)
            )
        self.splice(start, end, notation.as_item(notation.write(content, meta)))
        if not self._holds(entry.id, content, meta):
            raise Conflict(tr("The new text does not fit at {}:{}. Edit the file by hand.", self.path, entry.line))

    def _holds(self, entry_id: str, content: str, meta: dict[str, str]) -> bool:
        return any(found.content == content and found.meta.items() >= meta.items() for found in self.find(entry_id))


_SECTION_OF = {"strategy": "decision", "insight": "lesson", "personality_trait": "identity_core"}

Addition = tuple[str, dict[str, str]]
"""Text and metadata."""
Place = tuple[str, str]
"""A kind of section, or else the title of a heading."""


def section_of(memory_type: str) -> str:
    key = _SECTION_OF.get(memory_type, memory_type)
    return key if key in SECTION_TITLES else "fact"


def section_title(section: str, lang: str) -> str:
    return lexicon.title(lang, section)


def heading_language(buffer: Buffer, addition: str) -> str:
    """The language for a new heading: that of the file's standard headings, or else that of its text."""
    standard = [heading.title for heading in buffer.document.headings if heading.title in GENERIC_TITLES]
    return main_language(standard) if any(standard) else language(buffer.text + addition)


def is_section(title: str, section: str) -> bool:
    """Whether a heading names a standard section, as `Preferences` or `用户偏好（重要）` does."""
    if binds(title):
        return False
    plain = simplified(title).casefold().replace("（", "(").partition("(")[0].strip()
    for prefix in lexicon.words("TITLE_PREFIXES"):
        plain = plain.removeprefix(prefix)
    if plain in (name.casefold() for name in SECTION_TITLES[section]):
        return True
    short = len(plain.split()) == 1 and len(plain) <= (12 if plain.isascii() else 2)
    return (short or plain in lexicon.words("LONG_TITLES")) and heading_type(plain) == section


class _Places:
    """Where additions go in a document."""

    def __init__(self, buffer: Buffer) -> None:
        self._buffer, self._headings = buffer, buffer.document.headings
        entries = buffer.document.entries
        self.item_ends = {entry.end_line for entry in entries + buffer.document.repeats if entry.shape == "item"}
        self._ends = [heading.line + 1 for heading in self._headings]
        for entry in entries:
            if above := bisect_left(self._headings, entry.line, key=lambda heading: heading.line):
                self._ends[above - 1] = entry.end_line
        self._titled: defaultdict[str, list[int]] = defaultdict(list)
        for number, heading in enumerate(self._headings):
            self._titled[heading.title].append(number)

    def options(self, section: str, title: str) -> Iterator[tuple[int, str]]:
        """The places for an addition, best first. Each is a line number and the heading to write there, if any."""
        headings, lines = self._headings, self._buffer.lines
        if section == LOG:
            flat = len(headings) <= 1 and all(heading.level == 1 for heading in headings)
            flat = flat and all(entry.shape == "item" for entry in self._buffer.document.entries)
            if flat or (headings and headings[-1].title in SECTION_TITLES[LOG]):
                yield len(lines), ""
        else:
            named = [n for n, heading in enumerate(headings if section else ()) if is_section(heading.title, section)]
            yield from ((self._ends[number], "") for number in sorted({*named, *self._titled[title]}))
        yield len(lines), title
        # The end of the file may be inside an unclosed fence.
        yield from ((heading.line, title) for heading in headings[1:2])
        yield next((n for n, line in enumerate(lines) if line.lstrip(" ").startswith(("```", "~~~"))), 0), title


def _insert(buffer: Buffer, places: _Places, groups: Mapping[tuple[int, str], list[Addition]]) -> list[Entry] | None:
    """Insert additions and return the new entries. If that changes any other entry, undo it and return None."""
    before, known = buffer.lines, buffer.document.entries + buffer.document.repeats
    blocks: defaultdict[int, list[str]] = defaultdict(list)
    for (position, title), additions in sorted(groups.items(), key=lambda group: bool(group[0][1])):
        above = blocks[position][-1] if blocks[position] else before[position - 1] if position else ""
        if above.strip() and (title or position not in places.item_ends):
            blocks[position].append("")
        if title:
            blocks[position] += [f"## {title}", ""]
        blocks[position] += [line for text, meta in additions for line in notation.as_item(notation.write(text, meta))]
    new_lines: set[int] = set()
    for position, block in sorted(blocks.items()):
        if position < len(before) and before[position].strip():
            block.append("")
        new_lines.update(range(position + len(new_lines) + 1, position + len(new_lines) + 1 + len(block)))
    buffer.splice_all((position, position, blocks[position]) for position in sorted(blocks, reverse=True))
    found = buffer.document.entries + buffer.document.repeats
    expected = [entry.content for entry in known] + [text for additions in groups.values() for text, _ in additions]
    if sorted(entry.content for entry in found) == sorted(expected):
        return sorted((entry for entry in found if entry.line in new_lines), key=lambda entry: entry.line)
    buffer.set_lines(before)
    return None


def append_all(buffer: Buffer, groups: Mapping[Place, Sequence[Addition]]) -> list[Entry]:
    """Add entries under many headings with one parse of the file, and return them in the file's order."""
    buffer.require_writable()
    buffer.require_one_encoding()
    places = _Places(buffer)
    sample = "".join(additions[0][0] for additions in groups.values())
    lang = heading_language(buffer, sample)

    def heading(section: str, title: str) -> str:
        spelt = spelt_like(title or section_title(section, lang), buffer.text or sample)
        return spelt if title or buffer.encoding.can_hold(spelt) else section_title(section, lexicon.DEFAULT)

    options = {(section, title): places.options(section, heading(section, title)) for section, title in groups}
    while True:
        placed: defaultdict[tuple[int, str], list[Addition]] = defaultdict(list)
        for place, additions in groups.items():
            if (option := next(options[place], None)) is None:
                raise Conflict(
                    tr("There is no safe place to add to {}. `memory-skill check` names the cause.", buffer.path)
                )
            placed[option] += additions
        if (added := _insert(buffer, places, placed)) is not None:
            return added
        if len(groups) > 1:
            return [entry for place, additions in groups.items() for entry in append_all(buffer, {place: additions})]


def append(buffer: Buffer, additions: Sequence[Addition], section: str, title: str = "") -> list[Entry]:
    return append_all(buffer, {(section, title): additions})
