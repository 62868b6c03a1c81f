"""Renders an entry's markdown as HTML that runs nothing and fetches nothing."""

import re
from functools import cache

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline, emphasis

_WEB = re.compile(r"https?://|mailto:", re.IGNORECASE)
_LITERAL = re.compile(r"/|[0-9A-Za-z]{2}")


def _stars(state: StateInline, silent: bool) -> bool:
    """Read `*` as emphasis. Unlike CommonMark, keep it in `src/**/*.py` and `2*3*4`, and accept `**注意：**先`."""
    start = state.pos
    if state.src[start] != "*" or not emphasis.tokenize(state, silent):
        return False
    before, after = state.src[start - 1 : start], state.src[state.pos : state.pos + 1]
    for mark in state.delimiters[start - state.pos :]:
        if _LITERAL.search(before + after):
            mark.open, mark.close = False, mark.length == 2 and before == "/" != after  # `**src/**` is bold
        elif not (before + after).isascii():
            mark.open, mark.close = bool(after.strip()), bool(before.strip())
    return True


@cache
def _renderer() -> MarkdownIt:
    # Escapes would eat the backslash of `C:\app\.env`.
    renderer = MarkdownIt("js-default", {"breaks": True}).disable(["escape", "entity", "reference", "lheading"])
    renderer.inline.ruler.at("emphasis", _stars)
    return renderer


def to_html(text: str) -> str:
    renderer = _renderer()
    tokens = renderer.parse(text)
    for token in (child for block in tokens for child in block.children or ()):
        target = str(token.attrs.get("href") or token.attrs.get("src") or "")
        if token.type == "image":
            token.type, token.content = "text", f"![{token.content}]({renderer.normalizeLinkText(target)})"
        elif token.type == "link_open":
            # The title shows where it really leads. A link to a file could not be followed from the page's folder.
            token.attrs = {"title": renderer.normalizeLinkText(target)}
            token.attrs |= {"href": target, "target": "_blank", "rel": "noreferrer"} if _WEB.match(target) else {}
    return str(renderer.renderer.render(tokens, renderer.options, {}))
