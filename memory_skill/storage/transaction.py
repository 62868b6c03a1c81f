"""All-or-nothing changes across files.

New contents are staged beside their files, the intent is saved, and only then are files replaced. Before the intent is
saved nothing has changed; after it, the next call finishes the job.
"""

from __future__ import annotations

import os
import stat
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from ..core import limits
from ..core.entry import GLOBAL
from ..core.errors import Conflict
from ..markdown.draft import BINARY, Draft, read_bytes
from ..markdown.encoding import decode
from . import disk, journal
from .scan import stays_inside
from .workspace import Workspace


def _staging_name(path: Path) -> Path:
    return path.with_name(f".{path.name[:60]}.memory-skill.tmp")


class Transaction:
    """Drafts of files, saved together. The caller holds the workspace's write lock."""

    def __init__(self, workspace: Workspace, action: str, command: str = "") -> None:
        self.workspace = workspace
        self.action = action
        self.command = command or os.urandom(6).hex()
        self.summary = ""
        self.ids: list[str] = []
        self.extra: dict[str, object] = {}
        self.drafts: dict[Path, Draft] = {}

    def draft(self, path: str | Path, binary: bool = False) -> Draft:
        path = Path(path)
        if path not in self.drafts:
            scope = self.workspace.space(self.workspace.scope_of(str(path))).scope
            guarded = scope != GLOBAL and not self.workspace.settings.follow_symlinks
            if (
                guarded
                and os.path.realpath(path) != str(path)
                and not any(stays_inside(path, folder) for _, _, folder in self.workspace.project.layouts)
            ):
                raise Conflict(
                    f"{path} is reached through a link that leaves the memory folder. Remove the link,"
                    " or set `follow_symlinks: true` in the user's config.yaml."
                )
            self.drafts[path] = Draft(path, scope, binary)
        return self.drafts[path]

    def ignore_in_git(self, folder: Path) -> None:
        draft = self.draft(folder / ".gitignore")
        if not draft.exists:
            draft.set_lines(["*\n"])

    @property
    def changed(self) -> list[Draft]:
        """Changed drafts, those that gain text first, so that moved text is never in neither place."""
        drafts = [draft for draft in self.drafts.values() if draft.data != draft.original]
        return sorted(
            drafts, key=lambda draft: (draft.path.name != ".gitignore", len(draft.lines) < len(draft.original_lines))
        )

    def _new_folders(self, drafts: list[Draft]) -> list[str]:
        """Those that this change creates in the project, innermost first, for `undo` to remove."""
        root = self.workspace.project.root
        folders = {folder for draft in drafts for folder in draft.path.parents if root in folder.parents}
        return sorted((str(folder.relative_to(root)) for folder in folders if not folder.exists()), reverse=True)

    def commit(self, undoable: bool = True) -> list[Path]:
        drafts, workspace = self.changed, self.workspace
        if not drafts:
            return []
        for draft in drafts:
            if draft.form is not BINARY and len(draft.data or b"") > limits.FILE_BYTES:
                raise Conflict(f"{draft.path} would grow past 8 MB. Move some of it to another file, then try again.")
            if draft.exists and draft.form.codec == "gb18030" and decode(draft.data or b"") != draft.text:
                raise Conflict(f"{draft.path} would no longer be recognised as GBK. Save it as UTF-8, then try again.")
        record = {
            "action": self.action,
            "command": self.command,
            "summary": self.summary,
            "ids": self.ids,
            "time": datetime.now().astimezone().isoformat(timespec="seconds"),
            "changes": [journal.describe(draft, workspace.project.root) for draft in drafts],
            "undoable": undoable,
            "folders": self._new_folders(drafts),
            **self.extra,
        }
        try:
            for draft in drafts:
                _stage(draft)
            disk.write_json(workspace.intent_file, record)
        except OSError:
            for draft in drafts:
                with suppress(OSError):
                    _staging_name(Path(os.path.realpath(draft.path))).unlink(missing_ok=True)
            raise
        for draft, change in zip(drafts, record["changes"], strict=True):  # type: ignore[call-overload]
            if read_bytes(draft.path, limits.ARTIFACT_BYTES) == draft.original:
                _install(draft)
            else:
                _replay(change, draft.path)  # an editor saved it just now
        _file_intent(workspace, undoable)
        return [draft.path for draft in drafts]


def _stage(draft: Draft) -> None:
    target, data = Path(os.path.realpath(draft.path)), draft.data
    mode = stat.S_IMODE(target.stat().st_mode) if target.exists() else None
    if mode is not None and not mode & stat.S_IWUSR:
        raise PermissionError(13, "The file is read-only", str(target))
    if data is not None:
        target.parent.mkdir(parents=True, exist_ok=True)
        disk.stage(_staging_name(target), data, 0o666 if mode is None else mode)
        if mode is not None:
            os.chmod(_staging_name(target), mode)


def _install(draft: Draft) -> None:
    target = Path(os.path.realpath(draft.path))
    if draft.exists:
        disk.replace(_staging_name(target), target)
    else:
        draft.path.unlink(missing_ok=True)
    disk.sync_folder(target.parent)


def _replay(change: journal.Change, path: Path) -> None:
    draft = Draft(path, change["scope"], "bytes" in change)
    journal.replay(change, draft)
    if draft.data != draft.original:
        _stage(draft)
        _install(draft)


def _file_intent(workspace: Workspace, undoable: bool) -> None:
    if undoable:
        history = journal.Journal(workspace.state / "journal")
        disk.make_private_folder(history.folder)
        disk.replace(workspace.intent_file, history.next_file())
    else:
        workspace.intent_file.unlink()
    disk.sync_folder(workspace.state)


def recover(workspace: Workspace) -> None:
    """Finish the change of a process that died. The caller holds the write lock."""
    if record := disk.read_json(workspace.intent_file):
        for change in record["changes"]:
            _replay(change, workspace.project.root / change["path"])
        _file_intent(workspace, record["undoable"])
    else:
        workspace.intent_file.unlink(missing_ok=True)
