"""Who the agent is and whom it works for."""

from __future__ import annotations

from pathlib import Path

from ..core import limits
from ..core.results import Result
from ..core.secrets import masked
from ..core.vocabulary import IDENTITY_TYPES
from ..index.queries import LIVE, Catalog
from ..language.patterns import lazy
from ..language.prose import quoted
from ..storage.spaces import Space

IDENTITY_FILES = ("SOUL.md", "IDENTITY.md", "USER.md")
_NOT_PROSE = lazy(r"(?s)\A---\n\w+:.{0,4000}?\n---\n|<!--.{0,2000}?-->")
_LONGEST = 64_000


def identity_texts(catalog: Catalog) -> list[tuple[Path, str]]:
    """Each identity file that says anything, the project's in place of the global one."""
    workspace, found = catalog.workspace, []
    for name in IDENTITY_FILES if not catalog.shared else ():
        for space in workspace.spaces:
            path = space.identity_file(name)
            if path and _may_read(catalog, space, path) and (text := _read(catalog, path)):
                found.append((path, text))
                break
    return found


def _may_read(catalog: Catalog, space: Space, path: Path) -> bool:
    return space.scope == "global" or catalog.workspace.settings.follow_symlinks or path.resolve() == path


def _read(catalog: Catalog, path: Path) -> str:
    from ..markdown.encoding import decode, readable

    try:
        if path.stat().st_size > limits.FILE_BYTES:
            raise OSError(0, "it is larger than 8 MB")
        text = readable(decode(path.read_bytes())).replace("\r\n", "\n")
    except OSError as error:
        catalog.notify(f"{path} is skipped: {error.strerror}.")
        return ""
    text = text if len(text) <= _LONGEST else text[:_LONGEST].rpartition("\n")[0] + "\n…"
    lines = [line.rstrip() for line in _NOT_PROSE.sub("", text).split("\n") if line.strip()]
    if all(line.startswith("#") for line in lines):
        return ""
    # Its own headings would read as sections of the brief.
    body = [f"{line.lstrip('# ')}:" if line.startswith("#") else line for line in lines[lines[0].startswith("# ") :]]
    return quoted(masked("\n".join(body)))


def awaken(catalog: Catalog) -> Result:
    files = identity_texts(catalog)
    entries = catalog.select(f"{LIVE} AND trusted AND standing > 0 AND type IN {tuple(sorted(IDENTITY_TYPES))}")
    parts = [f"## {path.name}\n{text}" for path, text in files] + [
        f"- {quoted(entry.content)} [{entry.id}]" for entry in entries
    ]
    text = (
        "\n\n".join(parts)
        or "No identity is set. Write SOUL.md, IDENTITY.md or USER.md, or store an identity_core memory."
    )
    return Result(text=text, files=[str(path) for path, _ in files], ids=[entry.id for entry in entries])
