"""From a file's lines to the spans that make one entry each: its body, its markdown blocks, and their items."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import TYPE_CHECKING, NamedTuple

from ..messages import tr
from ..text import lexicon
from ..text.patterns import lazy
from .notation import split_comment

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

Block = tuple[str, int, int]
"""Kind, first line and the line after the last, from 0."""

_KINDS = {
    "heading_open": "heading", "paragraph_open": "paragraph", "blockquote_open": "paragraph", "table_open": "table",
    "fence": "code", "code_block": "code", "hr": "rule", "list_item_open": "item",
}  # fmt: skip
_HEADING_MARKS = ("# ", "## ", "### ", "#### ")
_PLAIN_LINE = lazy(r"(#{1,6} |- )[^\s*_-]|(- )\*\*\w")


@cache
def _parser() -> MarkdownIt:
    from markdown_it import MarkdownIt

    # Without HTML blocks and link definitions, `<token>` and `[note]: text` stay the text that people mean.
    return MarkdownIt("commonmark", {"html": False}).enable("table").disable(["inline", "text_join", "reference"])


def plain_blocks(lines: Sequence[str]) -> list[Block] | None:
    """The blocks of a file of headings and one-line bullets, as most logs are; None for any other file."""
    blocks = []
    for number, line in enumerate(lines):
        if line:
            if not _PLAIN_LINE.match(line):
                return None
            blocks.append(("heading" if line[0] == "#" else "item", number, number + 1))
    return blocks


def parsed_blocks(lines: Sequence[str]) -> list[Block]:
    blocks = []
    for token in _parser().parse("\n".join(lines) + "\n"):
        kind = _KINDS.get(token.type)
        if kind and token.map and token.level == (1 if kind == "item" else 0):
            start, end = token.map
            end = min(end, len(lines))
            while end > start + 1 and not lines[end - 1].strip():
                end -= 1
            blocks.append((kind, start, end))
    return blocks


@lru_cache(maxsize=1024)
def _section_blocks(lines: tuple[str, ...]) -> Sequence[Block]:
    # Importing markdown-it costs as much as a whole search, so the common case goes without it.
    plain = plain_blocks(lines)
    return parsed_blocks(lines) if plain is None else plain


def find_blocks(lines: list[str]) -> list[Block]:
    """A file's blocks. A heading ends every block but a fence, so after an edit only its section is parsed again."""
    blocks: list[Block] = []
    first = 0
    for number, line in enumerate(lines):
        if number and line.startswith(_HEADING_MARKS):
            *found, last = _section_blocks(tuple(lines[first : number + 1]))
            if last[:2] != ("heading", number - first):
                break
            blocks += [(kind, first + start, first + end) for kind, start, end in found]
            first = number
    return blocks + [(kind, first + start, first + end) for kind, start, end in _section_blocks(tuple(lines[first:]))]


_FENCE = lazy(r" {0,3}(`{3,}(?=[^`]*$)|~{3,})(.*)")
_GENERATED_START = lazy(r"<!--\s*(openclaw:dreaming:\S{1,80}):start\s*-->")
_YAML_KEY = lazy(r"[\w\"'-]{1,80}[^:\n]{0,80}:(?:\s|$)")
_MOST_OPEN_FENCES = 3
SYNC_CONFLICT = "<!-- memory-skill:conflict"


def _closes(fence: str, line: str) -> bool:
    match = _FENCE.match(line)
    return bool(match and match[1].startswith(fence) and not match[2].strip())


class Body:
    """A file's lines with the same numbering, and what was taken out of them."""

    def __init__(self, lines: list[str], is_a_hosts: bool = False) -> None:
        """Take out the frontmatter and find the blocks. A host's own file (`is_a_hosts`) may have loose YAML."""
        self.lines, self._is_a_hosts = list(lines), is_a_hosts
        self.front: dict[str, object] = {}
        self.body_start = 0
        self.problems: list[tuple[int, str]] = []
        self.conflicts: list[range] = []
        self.comments: dict[int, dict[str, str]] = {}
        """Metadata comments that have a line to themselves."""
        self._take_frontmatter()
        self._take_markers()
        self.blocks = self._find_blocks()

    def _blank(self, start: int, end: int) -> None:
        self.lines[start:end] = [""] * (end - start)

    def _take_frontmatter(self) -> None:
        first = next((n for n, line in enumerate(self.lines) if line.strip()), 0)
        if not self.lines or self.lines[first].rstrip() != "---":
            return
        end = next((n for n in range(first + 1, len(self.lines)) if self.lines[n].rstrip() in ("---", "...")), 0)
        inside = self.lines[first + 1 : end] if end else []
        opening = next((line for line in inside if line.strip() and line[0] != "#"), "")
        if not _YAML_KEY.match(opening) or opening.startswith("- "):
            return  # a rule, not frontmatter
        from .safe_yaml import BadYaml, load_mapping

        try:
            self.front = load_mapping("\n".join(inside))
        except BadYaml as error:
            pairs = (line.partition(":") for line in inside if self._is_a_hosts)
            self.front = {key.strip(): value.strip() for key, _, value in pairs}
            self.problems.append((first + error.line, tr("The frontmatter is ignored: {}. Quote or fix it.", error)))
        self._blank(0, end + 1)
        self.body_start = end + 1

    def _take_markers(self) -> None:
        fence, conflict = "", None
        unclosed: set[str] = set()
        for number, line in enumerate(self.lines):
            if not line or line[0] not in "<=>|`~":
                continue
            if match := _FENCE.match(line):
                if not fence:
                    fence = match[1]
                elif _closes(fence, line):
                    fence = ""
            elif fence:
                continue
            elif line.startswith("<<<<<<< "):
                conflict = number
                self.problems.append(
                    (number, tr("Git conflict markers. Resolve them; until then this file is not written."))
                )
                self.conflicts.append(range(number, len(self.lines)))
                self._blank(number, number + 1)
            elif conflict is not None and line.startswith(("=======", "|||||||", ">>>>>>>")):
                self._blank(number, number + 1)
                if line[0] == ">":
                    self.conflicts[-1], conflict = range(conflict, number), None
            elif line.startswith("<!--"):
                self._take_comment(number, unclosed)

    def _take_comment(self, number: int, unclosed: set[str]) -> None:
        line = self.lines[number]
        rest, meta = split_comment(line)
        if meta and not rest:
            self.comments[number] = meta
        if line.startswith(SYNC_CONFLICT):
            self.problems.append(
                (number, tr("Two machines changed the next lines. Keep the right ones and delete this comment."))
            )
        generated = _GENERATED_START.match(line)
        closer = f"{generated[1]}:end" if generated else "-->"
        later = range(number, len(self.lines) if closer not in unclosed and len(unclosed) < 20 else number)
        # Our own comments close themselves and must not end someone's unclosed one.
        end = next(
            (n for n in later if closer in self.lines[n] and (generated or n == number or "<!--" not in self.lines[n])),
            None,
        )
        if end is None:
            unclosed.add(closer)
            self.problems.append((number, tr("This comment or block is never closed. Add `{}`.", closer)))
        elif generated or not self.lines[end].partition("-->")[2].strip():
            self._blank(number, end + 1)

    def _find_blocks(self) -> list[Block]:
        """The file's blocks. An unclosed fence is reported and blanked, or it would swallow the rest."""
        blocks = find_blocks(self.lines)
        for _ in range(_MOST_OPEN_FENCES):
            kind, start, end = blocks[-1] if blocks else ("", 0, 0)
            opening = _FENCE.match(self.lines[start]) if kind == "code" else None
            if not opening or (end > start + 1 and _closes(opening[1], self.lines[end - 1])):
                break
            self.problems.append((start, tr("This code fence is never closed. Add a line with {}.", opening[1][:10])))
            self._blank(start, start + 1)
            blocks = find_blocks(self.lines)
        return blocks


MARKER = lazy(r" {0,3}(?:[-+*]|\d{1,9}[.)])(?: {1,4}(?! )|[ \t\xa0\u3000]|$)")
_ELABORATION = lazy(rf"(?i)\*\*(?:{lexicon.source('ELABORATION')})\W{{0,2}}\*\*")
_TIGHT_HEADING = lazy(r"(#{2,6})(?=[^\s#]).{1,80}$")
_SHORT_LIST = 700


@dataclass(slots=True, eq=False, repr=False)
class Span:
    shape: str
    start: int
    end: int
    heading: tuple[str, ...]
    header: str = ""
    """A table row's header line."""


class Heading(NamedTuple):
    line: int
    level: int
    title: str


def _leads_in(line: str) -> bool:
    text = line.rpartition("<!--")[0] if line.rstrip().endswith("-->") else line
    return text.rstrip(" *_").endswith((":", "："))


def _heading(lines: list[str], start: int, end: int) -> Heading:
    if end - start > 1:
        return Heading(start, 1 if "=" in lines[end - 1] else 2, lines[start].strip())
    text = lines[start].strip()
    title = text.lstrip("#")
    closed = title.rstrip("#")
    return Heading(start, len(text) - len(title), (closed if closed.endswith(" ") else title).strip())


def group(body: Body) -> tuple[list[Span], list[Heading]]:
    """Group a file's blocks into the spans of its entries, and list its headings."""
    lines, blocks = body.lines, body.blocks
    spans: list[Span] = []
    headings: list[Heading] = []
    trail: list[Heading] = []
    path: tuple[str, ...] = ()
    owner: Span | None = None  # the entry that a following fence or elaboration would belong to
    lead_in: tuple[str, ...] = ()
    absorbed_until = 0
    for position, (kind, start, end) in enumerate(blocks):
        if start < absorbed_until:
            continue
        is_underlined = kind == "heading" and end - start > 1 and lines[end - 1].lstrip().startswith("-")
        if is_underlined and _is_prose(lines[start : end - 1]):
            kind, end = "paragraph", end - 1  # a rule typed right under a paragraph
        elif kind == "paragraph" and end - start == 1 and _TIGHT_HEADING.match(lines[start]):
            kind = "heading"
        if kind != "item":
            lead_in = ()
        if kind == "heading":
            heading = _heading(lines, start, end)
            trail = [outer for outer in trail if outer.level < heading.level] + [heading]
            path, owner = tuple(outer.title[:200] for outer in trail), None
            headings.append(heading)
        elif kind == "rule":
            owner = None
        elif kind == "table":
            spans += [Span("row", row, row + 1, path, lines[start]) for row in range(start + 2, end)]
            owner = None
        elif owner and start - 1 not in body.comments and _belongs_to_previous(kind, lines[start]):
            owner.end = end
        elif kind == "item" and owner and owner.shape == "paragraph" and _leads_in(lines[owner.end - 1]):
            last = position
            while last + 1 < len(blocks) and _is_typed_item(blocks[last + 1], lines):
                last += 1
            items = lines[start : blocks[last][2]]
            if sum(map(len, items)) <= _SHORT_LIST and "<!-- id:" not in lines[start]:
                owner.end = absorbed_until = blocks[last][2]
            else:
                # A long list is many entries, and each carries the lead-in as a heading.
                lead_in = (lines[owner.end - 1].partition("<!--")[0].strip(" *_:：")[:200],)
                owner = Span("item", start, end, path + lead_in)
                spans.append(owner)
        else:
            owner = Span("block" if kind == "code" else kind, start, end, path + lead_in)
            spans.append(owner)
    return spans, headings


def _is_typed_item(block: Block, lines: list[str]) -> bool:
    kind, start, _ = block
    return kind == "item" and "<!-- id:" not in lines[start]


def _is_prose(lines: list[str]) -> bool:
    return len(lines) > 1 or len(lines[0]) > 60 or lines[0].rstrip().endswith((".", "。", "-->"))


def _belongs_to_previous(kind: str, line: str) -> bool:
    return kind == "code" or (kind == "paragraph" and bool(_ELABORATION.match(line)))


def text_of(span_shape: str, lines: list[str]) -> str:
    """An entry's lines as one text, without its list marker and indent."""
    marker = MARKER.match(lines[0]) if span_shape == "item" else None
    if not marker:
        return "\n".join(lines)
    width = max(marker.end(), 2)
    rest = [line[min(width, len(line) - len(line.lstrip(" "))) :] for line in lines[1:]]
    return "\n".join([lines[0][marker.end() :], *rest])
