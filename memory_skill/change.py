"""The one way to change memory files: a transaction that also knows the entries and the time."""

from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from pathlib import Path

from .core.entry import GLOBAL, PRIVATE_FOLDER, Entry
from .core.errors import Conflict, MemorySkillError
from .core.wrappers import visible
from .exit_check import ExitCheck
from .files.buffer import Buffer
from .files.team import TeamFiles
from .files.transaction import Transaction
from .git.run import GitError, checkout_of, commit_only, keep_out_of_git
from .index.queries import View
from .index.rows import as_indexed
from .messages import tr
from .text.prose import shorten


class Change(Transaction):
    def __init__(self, view: View, now: datetime, action: str, command: str) -> None:
        super().__init__(view.index.workspace, action, command)
        self.view, self.now, self.today = view, now, view.today
        self.exit_check = ExitCheck(view)
        self.team = TeamFiles(self.workspace)

    def folder(self, scope: str, private: bool) -> Path:
        """Where a space's new files go. The private folder is kept out of git."""
        space = self.workspace.space(scope)
        if private:
            self.ignore_in_git(space.private)
        return space.private if private else space.folder

    def own_file(self, scope: str, private: bool, usual: Path) -> Path:
        """The file to add to. In a team each clone and branch has its own."""
        return usual if private or scope == GLOBAL else self.team.own(usual)

    def retired_file(self, scope: str, private: bool) -> Path:
        return self.own_file(scope, private, self.workspace.space(scope).retired_file(private))

    def long_term(self, scope: str, private: bool = False) -> Buffer:
        return self.buffer(self.folder(scope, True) / "MEMORY.md" if private else self.workspace.space(scope).long_term)

    def as_written(self, entry: Entry) -> tuple[Buffer, Entry]:
        """An indexed entry as it stands in its file now, secrets unmasked."""
        buffer = self.buffer(entry.path)
        found = [e for e in buffer.find(entry.id) if entry.content in (visible(e.content), as_indexed(e.content))]
        if not found:
            raise Conflict(tr("{} was just changed in {}. Look at it again, then retry.", entry.id, entry.path))
        return buffer, replace(min(found, key=lambda written: abs(written.line - entry.line)), id=entry.id)

    def is_private(self, path: str | Path) -> bool:
        return PRIVATE_FOLDER in self.workspace.subfolder(path).split("/")

    def commit(self, undoable: bool = True) -> list[Buffer]:
        for space in self.workspace.spaces:
            space.close_private_folder()
            buffers = [buffer for buffer in self.buffers.values() if buffer.path.is_relative_to(space.private)]
            growing = [buffer.path for buffer in buffers if len(buffer.data or b"") > len(buffer.original or b"")]
            if paths := [path for path in growing if path.name != ".gitignore"]:
                has_rule = (space.private / ".gitignore").exists()
                self.ignore_in_git(space.private)
                keep_out_of_git(space.private, paths, has_rule)
        return super().commit(undoable)

    def prepare_for_commit(self, buffers: list[Buffer]) -> None:
        """Stage the files that a change made or removed in a team's memory, and remind the user to commit."""
        edited = [buffer.path for buffer in buffers if buffer.path in self.team.tracked]
        if not edited:
            return
        own = [buffer for buffer in buffers if buffer.scope != GLOBAL and not self.is_private(buffer.path)]
        if self.action != "sync":
            created = [buffer.path for buffer in own if buffer.original is None and buffer.path not in edited]
            with suppress(GitError):
                self.team.stage(created, [buffer.path for buffer in own if not buffer.exists])
        if self.action not in ("undo", "sync"):
            names = shorten(", ".join(path.name for path in edited), 100)
            self.view.notify(tr("This changed what your team shares ({}). Commit it before you pull or switch.", names))

    def commit_to_git(self, buffers: list[Buffer]) -> None:
        """Commit just these files. The change is saved already, so a failure is only a notice."""
        for space in self.workspace.spaces:
            own = [buffer for buffer in buffers if buffer.scope == space.scope and not self.is_private(buffer.path)]
            git = checkout_of(space.root)
            files = {buffer.path: buffer.data for buffer in own if git and buffer.path.is_relative_to(git.folder)}
            if git and files:
                try:
                    self.exit_check.require(files, tr("git was left alone"))
                    commit_only(git, list(files), self.exit_check.cleaned(self.summary or self.action))
                except MemorySkillError as error:
                    self.view.notify(tr("Saved, but not committed. {}", error))
