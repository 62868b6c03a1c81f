"""Memory's markdown as HTML. HTML and images in it stay text, and no character that was typed is lost."""

import re
from functools import cache, lru_cache

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline, emphasis
from markdown_it.token import Token
from markupsafe import Markup

_WEB = re.compile(r"https?://|mailto:", re.IGNORECASE)
_LITERAL = re.compile(r"/|[0-9A-Za-z]{2}")
_QUOTED_GLOB = re.compile(r"""(['"])[^\s'"]*\*[^\s'"]*\1""")
_CELL_END = re.compile(r"(?<!\\)\|")


def _stars(state: StateInline, silent: bool) -> bool:
    """Read `*` as emphasis, also in `**注意：**先`. Unlike CommonMark, keep it in `src/**/*.py`, `2*3*4`, `'*x*'`."""
    start = state.pos
    if state.src[start] != "*" or not emphasis.tokenize(state, silent):
        return False
    before, after = state.src[start - 1 : start], state.src[state.pos : state.pos + 1]
    near = _QUOTED_GLOB.finditer(state.src, max(start - 80, 0), start + 80)
    for mark in state.delimiters[start - state.pos :]:
        if mark.length == 1 and any(glob.start() < start < glob.end() for glob in near):
            mark.open = mark.close = False
        elif _LITERAL.search(before + after):
            mark.open, mark.close = False, mark.length == 2 and before == "/" != after  # `**src/**` is bold
        elif not (before + after).isascii():
            mark.open, mark.close = bool(after.strip()), bool(before.strip())
    return True


@cache
def _renderer() -> MarkdownIt:
    # Escapes would eat the backslash of `C:\app\.env`, and a block quotation the sign of `> 5 s is slow`.
    unwanted = ["escape", "entity", "reference", "lheading", "blockquote"]
    renderer = MarkdownIt("js-default", {"breaks": True}).disable(unwanted)
    renderer.inline.ruler.at("emphasis", _stars)
    return renderer


def _rendered(tokens: list[Token]) -> Markup:
    renderer = _renderer()
    for token in (child for block in tokens for child in block.children or ()):
        target = str(token.attrs.get("href") or token.attrs.get("src") or "")
        if token.type == "image":
            token.type, token.content = "text", f"![{token.content}]({renderer.normalizeLinkText(target)})"
        elif token.type == "link_open":
            # The title shows where it really leads. A link to a file could not be followed from the page.
            token.attrs = {"title": renderer.normalizeLinkText(target)}
            token.attrs |= {"href": target, "target": "_blank", "rel": "noreferrer"} if _WEB.match(target) else {}
    return Markup(renderer.renderer.render(tokens, renderer.options, {}))


def _as_table(text: str) -> str:
    """An entry that is a table's row has its header, but not the rule below that."""
    header, _, row = text.partition("\n")
    if not ("|" in header and "|" in row) or "\n" in row or not header.startswith("|"):
        return text
    counts = [len(_CELL_END.split(line.strip().strip("|"))) for line in (header, row)]
    # A table drops the cells that its header lacks.
    return f"{header.rstrip().removesuffix('|')}|{' |' * (counts[1] - counts[0])}\n|{'-|' * max(counts)}\n{row}"


@lru_cache(maxsize=2048)
def to_html(text: str) -> Markup:
    return _rendered(_renderer().parse(_as_table(text)))


@lru_cache(maxsize=2048)
def line_to_html(text: str) -> Markup:
    """For a heading or a message."""
    return _rendered(_renderer().parseInline(text))
