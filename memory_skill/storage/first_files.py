"""Creating a workspace's first files."""

from __future__ import annotations

import os
from contextlib import suppress
from pathlib import Path

from ..core.errors import InvalidInput, MemorySkillError, StorageError
from ..core.results import Result
from .paths import template, template_text
from .scan import stays_inside
from .spaces import is_personal
from .workspace import Workspace

# Logs only grow at the end, so git can keep both sides of a merge.
_ATTRIBUTES = "[12][0-9][0-9][0-9]-*.md merge=union\nretired.md merge=union\nDIGEST.md merge=union\n"


def initialise(folder: Path, example: bool) -> Result:
    """Existing files are never replaced."""
    from ..markdown.encoding import split_lines
    from .transaction import Transaction

    if is_personal(folder):
        raise InvalidInput(
            f"{folder} is a home folder, not a project. Run `init` in a project; the global space needs none."
        )
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise StorageError(f"Cannot create {folder}: {error.strerror}. Choose another folder.") from error
    workspace = Workspace(folder)
    space, own = workspace.project, folder / ".workbuddy"
    if example:
        if space.exists:
            raise InvalidInput(f"{folder} has memory already. Give --example a new folder.")
        source = template("example")
        texts = {own / path.relative_to(source): path.read_text("utf-8") for path in sorted(source.rglob("*.md"))}
    else:
        texts = {space.long_term: template_text("MEMORY.md")}
        if space.layout == "workbuddy":
            texts |= {own / name: template_text(name) for name in ("SOUL.md", "IDENTITY.md")}
    with workspace.write_lock():
        change = Transaction(workspace, "init")
        change.summary = "Create the memory folder"
        for path, text in {**texts, space.folder / ".gitattributes": _ATTRIBUTES}.items():
            if not os.path.lexists(path):
                change.draft(path).set_lines(split_lines(text))
        ignore = change.draft(space.folder / ".gitignore")
        shared = ignore.text == "*\n"
        if shared:
            ignore.set_lines(None)
        created = [str(path) for path in change.commit() if path.exists()]
    return Result(root=str(folder), folder=str(space.folder), created=created, now_tracked=shared)


def create_todays_log(workspace: Workspace, day: str) -> None:
    """The one write that reading makes. It is no step for `undo`, and a read-only folder is no error."""
    folder = workspace.project.folder
    if (
        workspace.settings.create_daily_log
        and not os.path.lexists(folder / f"{day}.md")
        and folder.is_dir()
        and stays_inside(folder, folder)
    ):
        with (
            suppress(OSError, MemorySkillError),
            workspace.write_lock(),
            (folder / f"{day}.md").open("x", encoding="utf-8", newline="\n") as file,
        ):
            file.write(log_title(day))


def log_title(day: str) -> str:
    return template_text("daily-log.md").replace("{date}", day)
