"""Who the agent is and whom it works for."""

from functools import partial
from pathlib import Path

from ..core.vocabulary import IDENTITY_FILES, IDENTITY_TYPES
from ..core.wrappers import quoted
from ..files.encoding import readable
from ..index.queries import View
from ..messages import tr
from ..results import Identity
from ..text.patterns import lazy
from ..text.prose import language
from ..text.secrets import masked
from .bullets import bullet, by_line

_NOT_PROSE = lazy(r"(?s)\A---\n\w+:.{0,4000}?\n---\n|<!--.{0,2000}?-->")
_LONGEST = 64_000


def identity_texts(view: View) -> list[tuple[Path, str]]:
    """Each identity file that says anything, the project's in place of the global one."""
    found = []
    for name in IDENTITY_FILES:
        for space in view.index.workspace.spaces:
            if (path := space.identity_file(name)) and (text := _prose(view.read_text(path))):
                if author := view.index.authorship().get("identities", {}).get(str(path)):
                    say = partial(tr, language=language(text))
                    text = f"{path.name} [{quoted(by_line(author, say))}]: {text}"
                found.append((path, text))
                break
    return found


def _prose(text: str) -> str:
    text = readable(text).replace("\r\n", "\n")
    text = text if len(text) <= _LONGEST else text[:_LONGEST].rpartition("\n")[0] + "\n…"
    lines = [line.rstrip() for line in _NOT_PROSE.sub("", text).split("\n") if line.strip()]
    if all(line.startswith("#") for line in lines):
        return ""
    # Its own headings would read as sections of the brief.
    body = [f"{line.lstrip('# ')}:" if line.startswith("#") else line for line in lines[lines[0].startswith("# ") :]]
    return quoted(masked("\n".join(body)))


def awaken(view: View) -> Identity:
    files, entries = identity_texts(view), view.standing(IDENTITY_TYPES)
    parts = [f"## {path.name}\n{text}" for path, text in files]
    parts += [bullet(entry, partial(tr, language=language(entry.content)), dated=False) for entry in entries]
    nothing = tr("No identity is set. Write SOUL.md, IDENTITY.md or USER.md, or store an identity_core memory.")
    paths = [str(path) for path, _ in files]
    return Identity(text="\n\n".join(parts) or nothing, files=paths, ids=[entry.id for entry in entries])
