"""The disposable SQLite index: opening it, and making sure that it matches the files."""

from __future__ import annotations

import json
import marshal
import os
import sqlite3
import sys
from array import array
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

from ..core.entry import Entry
from ..storage.disk import make_private_folder
from ..storage.paths import cache_folder
from ..storage.registry import path_key
from ..storage.scan import Listing, scan
from ..storage.workspace import Workspace
from .columns import Columns

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ..storage.vigil import Vigil

# Raise this with any change to the schema, the parser or the terms.
VERSION = 1
_MANY_FILES = 100
ENTRY_COLUMNS = (
    "id, content, type, importance, day, path, line, end_line, heading, kind, scope, meta, state, shape, private,"
    " repeats, last_seen, replaced_by, coalesce(outdated_by, contested_by)"
)


def index_path(workspace: Workspace) -> Path:
    view = "" if workspace.with_global else "-alone"
    return cache_folder() / "index" / f"{path_key(workspace.project.root)}{view}-v{VERSION}.sqlite"


def entry_from(row: Sequence[Any]) -> Entry:
    entry = Entry(*row)
    entry.heading = tuple(row[8].split("\n")) if row[8] else ()
    entry.meta = json.loads(row[11]) if row[11] else {}
    entry.private = bool(row[14])
    return entry


class Index:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.path = index_path(workspace)
        self.notice = ""
        self.progress: Callable[[str, int, int], None] | None = None
        self._db: sqlite3.Connection | None = None
        self._identity: int | None = None
        self._scans = 0
        self._vigil: Vigil | None = None
        self._forget()

    def _forget(self) -> None:
        self.generation = ""
        self.listing: Listing = {}
        self.totals: dict[str, Any] = {}
        self.columns = Columns({})
        self.memo: dict[object, Any] = {}
        """Anything derived from this generation of the index."""

    @property
    def db(self) -> sqlite3.Connection:
        if self._db is None:
            try:
                make_private_folder(self.path.parent)
                os.close(os.open(self.path, os.O_RDWR | os.O_CREAT, 0o600))
                self._connect(str(self.path))
            except OSError as error:
                self.use_memory(error)
        assert self._db is not None
        return self._db

    def _connect(self, location: str) -> None:
        self._db = sqlite3.connect(location, timeout=120, isolation_level=None, check_same_thread=False)
        self._identity = self._file_identity()

    def _file_identity(self) -> int | None:
        try:
            return os.stat(self.path).st_ino
        except OSError:
            return None

    def use_memory(self, cause: Exception) -> None:
        self.close()
        self._connect(":memory:")
        self.notice = (
            f"The cache at {self.path.parent} cannot be written ({cause}), so every start reads all files."
            " Set MEMORY_SKILL_CACHE to a writable folder."
        )

    def close(self) -> None:
        if self._db is not None:
            self._db.close()
        self._db = None
        self._forget()

    def discard(self) -> None:
        self.close()
        for suffix in ("-journal", ""):
            with suppress(OSError):
                os.unlink(f"{self.path}{suffix}")

    def load(self) -> None:
        """Follow the index to its current generation, which another process may have written."""
        try:
            row = self.db.execute("SELECT value FROM state WHERE key = 'generation'").fetchone()
        except sqlite3.OperationalError as error:
            if "no such table" not in str(error):
                raise
            return self._forget()
        if row and row[0] == self.generation:
            return None
        self._forget()
        stored = dict(self.db.execute("SELECT key, value FROM state"))
        try:
            if stored:
                self.listing, self.totals = marshal.loads(stored["listing"]), json.loads(stored["totals"])
                self.columns, self.generation = Columns(stored), stored["generation"]
        except (KeyError, ValueError, EOFError, TypeError) as error:
            raise sqlite3.DatabaseError("the index is damaged") from error
        return None

    def scan(self) -> Listing:
        if self._db is not None and self._identity != self._file_identity():
            self.close()
        self.load()
        look = partial(scan, self.workspace.spaces, self.workspace.settings.follow_symlinks)
        self._scans += 1
        if (
            self._vigil is None
            and self._scans > 3
            and sys.platform == "linux"
            and sum(map(len, self.listing.values())) > _MANY_FILES
        ):
            from ..storage.vigil import Vigil

            self._vigil = Vigil()
        return self._vigil.listing(self.workspace.spaces, look) if self._vigil else look()

    def refresh(self) -> None:
        listing = self.scan()
        if listing != self.listing or not self.generation:
            from .update import update

            try:
                update(self, listing)
            except BaseException:
                self.close()  # rolls back, and drops columns that were half changed
                raise

    @contextmanager
    def snapshot(self) -> Iterator[None]:
        """Several reads that all see one generation."""
        self.db.execute("BEGIN")
        try:
            self.load()
            yield
        finally:
            self.db.rollback()

    def postings(self, term: str) -> array[int]:
        row = self.db.execute("SELECT entries FROM postings WHERE term = ?", (term,)).fetchone()
        return array("I", row[0] if row else b"")

    def numbered(self, numbers: Sequence[int]) -> dict[int, Entry]:
        sql = f"SELECT n, {ENTRY_COLUMNS} FROM entries WHERE n IN (SELECT value FROM json_each(?))"
        return {row[0]: entry_from(row[1:]) for row in self.db.execute(sql, (str(list(numbers)),))}
