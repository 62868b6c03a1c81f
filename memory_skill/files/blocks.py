"""A file's top-level markdown blocks."""

from __future__ import annotations

from functools import cache
from typing import TYPE_CHECKING

from ..text.patterns import lazy

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

Block = tuple[str, int, int]
"""Kind, first line and the line after the last, from 0."""

_KINDS = {
    "heading_open": "heading", "paragraph_open": "paragraph", "blockquote_open": "paragraph", "table_open": "table",
    "fence": "code", "code_block": "code", "hr": "rule", "list_item_open": "item",
}  # fmt: skip
_PLAIN_LINE = lazy(r"(#{1,6} |- )[^\s*_-]|(- )\*\*\w")


@cache
def _parser() -> MarkdownIt:
    from markdown_it import MarkdownIt

    # Without HTML blocks and link definitions, `<token>` and `[note]: text` stay the text that people mean.
    return MarkdownIt("commonmark", {"html": False}).enable("table").disable(["inline", "text_join", "reference"])


def plain_blocks(lines: list[str]) -> list[Block] | None:
    """The blocks of a file of headings and one-line bullets, as most logs are; None for any other file."""
    blocks = []
    for number, line in enumerate(lines):
        if line:
            if not _PLAIN_LINE.match(line):
                return None
            blocks.append(("heading" if line[0] == "#" else "item", number, number + 1))
    return blocks


def parsed_blocks(lines: list[str]) -> list[Block]:
    blocks = []
    for token in _parser().parse("\n".join(lines) + "\n"):
        kind = _KINDS.get(token.type)
        if kind and token.map and token.level == (kind == "item"):
            start, end = token.map
            end = min(end, len(lines))
            while end > start + 1 and not lines[end - 1].strip():
                end -= 1
            blocks.append((kind, start, end))
    return blocks


def find_blocks(lines: list[str]) -> list[Block]:
    # Importing markdown-it costs as much as a whole search, so the common case goes without it.
    plain = plain_blocks(lines)
    return parsed_blocks(lines) if plain is None else plain
