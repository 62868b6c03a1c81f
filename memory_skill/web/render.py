"""Filling the page's templates. Every value is escaped, and the page may load nothing but itself."""

import base64
import hashlib
from functools import cache

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from ..files.paths import template
from ..messages import counted, named, tr, user_language
from ..text.prose import shorten
from .markdown import line_to_html, to_html


@cache
def _part(name: str) -> Markup:
    return Markup(template(f"page/{name}").read_text("utf-8"))


@cache
def policy() -> str:
    """The Content-Security-Policy."""
    style, script = (
        base64.b64encode(hashlib.sha256(_part(name).encode()).digest()).decode() for name in ("style.css", "script.js")
    )
    sources = f"style-src 'sha256-{style}'; script-src 'sha256-{script}'; img-src data:; connect-src 'self'"
    return f"default-src 'none'; {sources}; form-action 'self'; base-uri 'none'"


def _diff_lines(diff: str) -> list[tuple[str, str]]:
    """Each line's kind and text. A file is named once, in the user's language."""
    lines: list[tuple[str, str]] = []
    rows = diff.split("\n")
    for line, above in zip(rows, ["", *rows], strict=False):
        if line.startswith("+++ ") and above.startswith("--- "):
            lines[-1] = ("file", above[4:] if line == "+++ /dev/null" else line[4:])
        elif line.startswith("move "):
            lines.append(("file", tr("{} moves to {}", *line[5:].partition(" -> ")[::2])))
        elif not line.startswith("@@"):
            lines.append(({"+": "added", "-": "removed"}.get(line[:1], ""), line))
    return lines


@cache
def environment() -> Environment:
    loader = FileSystemLoader(template("page"))
    made = Environment(
        loader=loader,
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    made.globals |= {"tr": tr, "named": named, "counted": counted, "part": _part, "policy": policy}
    made.filters |= {"markdown": to_html, "line": line_to_html, "shorten": shorten, "diff_lines": _diff_lines}
    return made


def render(name: str, /, **values: object) -> str:
    page = environment().get_template(f"{name}.html").render(language=user_language(), **values)
    return page.encode(errors="replace").decode()
