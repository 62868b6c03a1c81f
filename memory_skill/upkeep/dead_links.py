"""Relative markdown links that lead to no file."""

import os
from collections.abc import Container, Mapping
from pathlib import Path
from urllib.parse import unquote

from ..core.entry import Entry
from ..index.queries import View
from ..messages import tr
from ..results import Problem
from ..text.patterns import lazy

_CODE = lazy(r"(?s)```.*?```|`[^`\n]{1,300}`")
_LINK = lazy(
    r"(?a)(?<![\w\]\\])\[[^\[\]\n]{0,300}\]"
    r"""\((?:<([^<>\n]{1,300})>|((?:[^()\s]|\([^()\s]{0,100}\)){1,300}))(?: +["'][^\n]{0,200}?["'])?\)"""
)
_NOT_RELATIVE = lazy(r"(?i)[a-z][a-z\d+-]*:|[/\\~#$<{]|www\.")
_PLACE_IN_FILE = lazy(r"[#?].*|:\d[\d:-]*$")


def _leads_somewhere(view: View, entry: Entry, target: str, listing: Mapping[str, Container[str]]) -> bool:
    """Agents also write links from the project's root, and compaction moves logs and entries between folders."""
    workspace = view.index.workspace
    space = workspace.space(entry.scope)
    folders = [Path(entry.path).parent, space.folder, space.root, workspace.project.root]
    paths = {target, _PLACE_IN_FILE.sub("", target), unquote(_PLACE_IN_FILE.sub("", target))}
    archived = (names for folder, names in listing.items() if folder.startswith(str(space.archive)))
    return any(os.path.exists(os.path.join(folder, path)) for folder in folders for path in paths) or any(
        os.path.basename(path) in names for names in archived for path in paths
    )


def dead_links(view: View) -> list[Problem]:
    found = []
    listing = view.index.listing()
    for entry in view.with_markdown_links():
        text = _CODE.sub(lambda code: " " + "\n" * code[0].count("\n"), entry.content)
        for link in _LINK.finditer(text):
            target = link[1] or link[2]
            if not _NOT_RELATIVE.match(target) and not _leads_somewhere(view, entry, target, listing):
                line = min(entry.line + text.count("\n", 0, link.start()), entry.end_line)
                message = tr("The link to {} leads to no file. Fix it, or remove it.", target)
                found.append(Problem(path=entry.path, line=line, message=message))
    return found
