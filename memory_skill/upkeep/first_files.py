"""Creating a workspace's first files."""

import os
from functools import cache
from pathlib import Path

from ..core.entry import PROJECT, Entry
from ..core.errors import InvalidInput, StorageError
from ..core.hosts import WORKBUDDY
from ..files.encoding import split_lines
from ..files.parser import Document
from ..files.paths import template_text, translated_template
from ..files.spaces import is_home
from ..messages import SOURCE, TRANSLATED, cause, tr
from ..results import Initialised
from ..session import Session
from ..text.prose import main_language

# Logs only grow at the end, so git can keep both sides of a merge.
_ATTRIBUTES = "[12][0-9][0-9][0-9]-*.md merge=union\nretired.md merge=union\nDIGEST.md merge=union\n"


def make_project_folder(folder: Path) -> None:
    if is_home(folder):
        raise InvalidInput(
            tr("{} is a home folder, not a project. Run `init` in a project; the global space needs none.", folder)
        )
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise StorageError(tr("Cannot create {}: {}. Choose another folder.", folder, cause(error))) from error


@cache
def _example_texts() -> set[str]:
    folders = [translated_template("example", code) for code in (SOURCE, *TRANSLATED)]
    paths = [path for folder in folders for path in folder.glob("memory/*.md")]
    documents = (Document(str(path), PROJECT, split_lines(path.read_text("utf-8"))) for path in paths)
    return {entry.content for document in documents for entry in document.entries}


def without_example(entries: list[Entry]) -> list[Entry]:
    """The entries less those that `init --example` wrote. One or two such lines may be a person's, and stay."""
    own = [entry for entry in entries if entry.content not in _example_texts()]
    return own if len(entries) - len(own) > 2 else entries


def initialise(session: Session, example: bool) -> Initialised:
    """Create the memory folder's first files, or the example's. No existing file is replaced."""
    space = session.workspace.project
    own = space.root / WORKBUDDY.folder
    if example:
        if space.exists:
            raise InvalidInput(tr("{} has memory already. Give --example a new folder.", space.root))
        source = translated_template("example")
        texts = {own / path.relative_to(source): path.read_text("utf-8") for path in sorted(source.rglob("*.md"))}
    else:
        # Beside notes that are there already, the headings are in their language.
        notes = [entry.content for entry in session.view.present(PROJECT)[-50:]] if space.exists else []
        code = main_language(notes) if notes else ""
        texts = {space.long_term: template_text("MEMORY.md", code)}
        if space.layout == WORKBUDDY.name:
            texts |= {own / name: template_text(name, code) for name in ("SOUL.md", "IDENTITY.md")}
    with session.change("init") as change:
        change.summary = tr("Create the memory folder")
        for path, text in {**texts, space.folder / ".gitattributes": _ATTRIBUTES}.items():
            if not os.path.lexists(path):
                change.buffer(path).set_lines(split_lines(text))
        ignore = change.buffer(space.folder / ".gitignore")
        shared = ignore.text == "*\n"
        if shared:
            ignore.set_lines(None)
    created = [str(path) for path in session.saved if path.exists()]
    return Initialised(root=str(space.root), folder=str(space.folder), created=created, now_tracked=shared)
