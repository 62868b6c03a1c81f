"""The one way to change memory files: a transaction that also knows the entries and the time."""

from datetime import datetime
from pathlib import Path

from .core.entry import Entry
from .core.errors import Conflict
from .core.secrets import masked
from .index.queries import View
from .markdown.draft import Draft
from .storage.transaction import Transaction


class Change(Transaction):
    def __init__(self, view: View, now: datetime, action: str, command: str) -> None:
        super().__init__(view.index.workspace, action, command)
        self.view, self.now, self.today = view, now, view.today

    def folder(self, scope: str, private: bool) -> Path:
        """Where a space's new files go. The private folder is kept out of git."""
        space = self.workspace.space(scope)
        if private:
            self.ignore_in_git(space.private)
        return space.private if private else space.folder

    def long_term(self, scope: str, private: bool = False) -> Draft:
        return self.draft(self.folder(scope, True) / "MEMORY.md" if private else self.workspace.space(scope).long_term)

    def as_written(self, entry: Entry) -> tuple[Draft, Entry]:
        """An indexed entry as it stands in its file now, secrets unmasked."""
        draft = self.draft(entry.path)
        found = [written for written in draft.find(entry.id) if masked(written.content) == entry.content]
        if not found:
            raise Conflict(f"{entry.id} was just changed in {entry.path}. Look at it again, then retry.")
        return draft, min(found, key=lambda written: abs(written.line - entry.line))
