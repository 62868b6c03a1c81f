"""From markdown blocks to the spans of lines that make one entry each."""

from dataclasses import dataclass

from ..text import lexicon
from ..text.patterns import lazy
from .body import Body

MARKER = lazy(r" {0,3}(?:[-+*]|\d{1,9}[.)])(?: {1,4}(?! )|[ \t\xa0\u3000]|$)")
_ELABORATION = lazy(rf"(?i)\*\*(?:{lexicon.source('ELABORATION')})\W{{0,2}}\*\*")
_TIGHT_HEADING = lazy(r"(#{2,6})(?=[^\s#]).{1,80}$")
_SHORT_LIST = 700


@dataclass(slots=True)
class Span:
    shape: str
    start: int
    end: int
    heading: tuple[str, ...]
    header: str = ""
    """A table row's header line."""


@dataclass(slots=True)
class Heading:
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
        if (
            kind == "heading"
            and end - start > 1
            and lines[end - 1].strip()[:1] == "-"
            and _is_prose(lines[start : end - 1])
        ):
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
            while (
                last + 1 < len(blocks)
                and blocks[last + 1][0] == "item"
                and "<!-- id:" not in lines[blocks[last + 1][1]]
            ):
                last += 1
            items = lines[start : blocks[last][2]]
            if sum(map(len, items)) <= _SHORT_LIST and "<!-- id:" not in lines[start]:
                owner.end = absorbed_until = blocks[last][2]
            else:
                # A long list is many entries, and each carries the lead-in as a heading.
                lead_in = (lines[owner.end - 1].partition("<!--")[0].strip(" *_:：")[:200],)
                spans.append(owner := Span("item", start, end, path + lead_in))
        else:
            spans.append(owner := Span("block" if kind == "code" else kind, start, end, path + lead_in))
    return spans, headings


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
