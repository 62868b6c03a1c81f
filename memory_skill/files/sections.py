"""Where a new entry goes in a file."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from ..core.entry import LOG, Entry
from ..core.errors import Conflict
from ..core.vocabulary import GENERIC_TITLES, SECTION_TITLES
from ..messages import tr
from ..text import lexicon
from ..text.inference import heading_type
from ..text.patterns import simplified
from ..text.prose import language, main_language, spelt_like
from ..text.reach import binds
from . import notation
from .buffer import Buffer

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
    """That of the standard headings in the file, so that they are never mixed; or else that of its text."""
    standard = [heading.title for heading in buffer.document.headings if heading.title in GENERIC_TITLES]
    return main_language(standard) if any(standard) else language(buffer.text + addition)


def is_section(title: str, section: str) -> bool:
    """True for `Preferences` or `用户偏好（重要）`; false for a heading about one topic, a limit or a ban."""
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
        self._draft, self._headings = buffer, buffer.document.headings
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
        """Best first: a line number, and the heading to write there, if any."""
        headings, lines = self._headings, self._draft.lines
        if section == LOG:
            flat = len(headings) <= 1 and all(heading.level == 1 for heading in headings)
            flat = flat and all(entry.shape == "item" for entry in self._draft.document.entries)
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
    """The new entries; or None, with the draft as it was, if a re-parse shows that anything else changed."""
    before, known = buffer.lines, buffer.document.entries + buffer.document.repeats
    blocks: defaultdict[int, list[str]] = defaultdict(list)
    for (position, title), additions in sorted(groups.items(), key=lambda group: bool(group[0][1])):
        above = blocks[position][-1] if blocks[position] else before[position - 1] if position else ""
        blocks[position] += [""] if above.strip() and (title or position not in places.item_ends) else []
        blocks[position] += [f"## {title}", ""] if title else []
        blocks[position] += [line for text, meta in additions for line in notation.as_item(notation.write(text, meta))]
    new_lines: set[int] = set()
    for position, block in sorted(blocks.items()):
        block += [""] if position < len(before) and before[position].strip() else []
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
    lang = heading_language(buffer, sample := "".join(additions[0][0] for additions in groups.values()))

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
