"""Where a new entry goes in a file."""

from collections.abc import Iterator, Sequence

from ..core.entry import LOG, Entry
from ..core.errors import Conflict
from ..core.vocabulary import SECTION_TITLES
from ..language import lexicon
from ..language.inference import heading_type
from ..language.prose import language
from . import notation
from .draft import Draft

_SECTION_OF = {"strategy": "decision", "insight": "lesson", "personality_trait": "identity_core"}

Addition = tuple[str, dict[str, str]]
"""Text and metadata."""


def section_of(memory_type: str) -> str:
    key = _SECTION_OF.get(memory_type, memory_type)
    return key if key in SECTION_TITLES else "fact"


def section_title(section: str, lang: str) -> str:
    return lexicon.title(lang, section)


def is_section(title: str, section: str) -> bool:
    """True for `Preferences` or `用户偏好（重要）`; false for a heading about one topic's preferences."""
    plain = title.casefold().replace("（", "(").partition("(")[0].strip()
    for prefix in lexicon.words("TITLE_PREFIXES"):
        plain = plain.removeprefix(prefix)
    if plain in (name.casefold() for name in SECTION_TITLES[section]):
        return True
    short = len(plain.split()) == 1 and len(plain) <= (12 if plain.isascii() else 2)
    return (short or plain in lexicon.words("LONG_TITLES")) and heading_type(plain) == section


def _places(draft: Draft, section: str, title: str) -> Iterator[tuple[int, list[str]]]:
    """Places to try, best first: a line number and the lines that go before the entry."""
    headings, end = draft.document.headings, len(draft.lines)
    if section == LOG:
        entries = draft.document.entries
        flat = (
            all(heading.level == 1 for heading in headings)
            and len(headings) <= 1
            and all(entry.shape == "item" for entry in entries)
        )
        if flat or (headings and headings[-1].title in SECTION_TITLES[LOG]):
            yield end, []
    else:
        for heading, following in zip(headings, [*(later.line for later in headings[1:]), end], strict=False):
            if heading.title == title or (section and is_section(heading.title, section)):
                last = max(
                    (entry.end_line for entry in draft.document.entries if heading.line < entry.line <= following),
                    default=0,
                )
                yield last or heading.line + 1, []
    opening = [f"## {title}", ""]
    yield end, opening
    # The end of the file may be inside an unclosed fence.
    for heading in headings[1:2] or []:
        yield heading.line, opening
    yield next((n for n, line in enumerate(draft.lines) if line.lstrip(" ").startswith(("```", "~~~"))), 0), opening


def append(draft: Draft, additions: Sequence[Addition], section: str, title: str = "") -> list[Entry]:
    """Add entries under a section (or a `title` of the caller's), proving by a re-parse that nothing else changed."""
    draft.require_writable()
    title = title or section_title(section, language(draft.text + additions[0][0]))
    items = [line for content, meta in additions for line in notation.as_item(notation.write(content, meta))]
    before, known = draft.lines, draft.document
    expected = sorted([entry.content for entry in known.entries + known.repeats] + [text for text, _ in additions])
    for position, opening in list(_places(draft, section, title)):
        above = before[position - 1] if position else ""
        after_item = not opening and any(
            entry.end_line == position and entry.shape == "item" for entry in known.entries + known.repeats
        )
        gap_above = [""] if above.strip() and not after_item else []
        gap_below = [""] if position < len(before) and before[position].strip() else []
        draft.splice(position, position, gap_above + opening + items + gap_below)
        found = draft.document.entries + draft.document.repeats
        if sorted(entry.content for entry in found) == expected:
            first = position + len(gap_above) + len(opening)
            return [entry for entry in found if first < entry.line <= first + len(items)]
        draft.set_lines(before)
    raise Conflict(f"There is no safe place to add to {draft.path}. Run `memory-skill check` and fix what it names.")
