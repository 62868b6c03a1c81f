"""The state database: what the product keeps in the home besides conversations, the journal, tokens and the log.

One SQLite file serves all projects. Deleted rows are overwritten and no write-ahead log is kept, so text that is
removed is gone from the disk. Hooks write without waiting for the disk, so a power cut can damage the file. It is then
set aside, and a new one starts from a spare copy of the records that cannot be worked out again.
"""

import errno
import json
import os
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from contextvars import ContextVar
from functools import lru_cache
from pathlib import Path
from typing import Any

from ..messages import tr
from . import migrations
from .disk import make_private_folder, read_json, replace, write_json
from .migrations import MACHINE as MACHINE
from .paths import state_folder
from .pool import opened

FILE, SPARE, DAMAGED = "state.sqlite", "state.spare.json", "state.damaged"
LASTING = (
    "project", "off-record", "purged", "withdrawn", "decision", "clients", "installs", "remote", "last-sync",
    "imports-commits", "forgotten-commit", "accepted-guard", "withdrawn-note",
)  # fmt: skip
"""The kinds of record that have a spare copy. None holds an entry's text."""
_BUSY_SECONDS = 10

_transaction: ContextVar[tuple[Path, sqlite3.Connection] | None] = ContextVar("transaction", default=None)


class _Connection(sqlite3.Connection):
    def __init__(self, path: Path) -> None:
        super().__init__(path, _BUSY_SECONDS, isolation_level=None, check_same_thread=False)
        self.migrated: set[str] = set()
        """The projects whose part it has found up to date."""


@lru_cache(maxsize=64)
def _below(folder: Path, *names: str) -> Path:
    """A hook names the same few paths dozens of times, and building one is slow."""
    return folder.joinpath(*names)


def _failed_with(error: Exception, *codes: int) -> bool:
    return (getattr(error, "sqlite_errorcode", 0) & 0xFF) in codes


def _begin(connection: sqlite3.Connection, synchronous: str) -> None:
    """Start a write transaction, in which deleted rows are overwritten."""
    connection.execute("PRAGMA secure_delete = ON")
    connection.execute(f"PRAGMA synchronous = {synchronous}")
    connection.execute("BEGIN IMMEDIATE")


class State:
    """One project's part of the database, or the machine's. Every failure is raised as an OSError."""

    def __init__(self, project: str = MACHINE, home: Path | None = None) -> None:
        self.project = project
        self._home = home or state_folder()
        self.path = _below(self._home, FILE)

    @staticmethod
    def of(folder: Path) -> "State":
        """The part that goes with a space's folder of state. A temporary folder outside the home gets its own file."""
        return State(folder.name) if folder == _below(state_folder(), "state", folder.name) else State(MACHINE, folder)

    @property
    def is_unreadable(self) -> bool:
        return os.path.exists(self.path) and not os.access(self.path, os.R_OK)

    def _open_transaction(self) -> sqlite3.Connection | None:
        path, connection = _transaction.get() or (None, None)
        return connection if path == self.path else None

    def _save_spare(self, connection: sqlite3.Connection) -> None:
        query = f"SELECT * FROM records WHERE kind IN {LASTING} ORDER BY rowid"
        write_json(self._home / SPARE, {"records": connection.execute(query).fetchall()})

    def _fill(self, connection: sqlite3.Connection, files: list[migrations.OldFile]) -> None:
        """Bring a database up to date: its schema, the spare copy if it is new, and the files of earlier formats."""
        is_new = migrations.version_of(connection) == 0
        migrations.update_schema(connection)
        if is_new:
            spare = read_json(self._home / SPARE).get("records", ())
            connection.executemany("REPLACE INTO records VALUES (?, ?, ?, ?, ?)", spare)
        migrations.convert(connection, files)

    def _migrate(self, connection: sqlite3.Connection) -> None:
        files = migrations.old_files(self._home, self.project)
        if files or migrations.version_of(connection) < len(migrations.SCHEMA):
            with connection:
                _begin(connection, "FULL" if files else "OFF")
                self._fill(connection, files)
        if files:
            with connection:
                connection.execute("BEGIN IMMEDIATE")
                self._save_spare(connection)
                migrations.delete_converted(connection, files)

    def _set_aside(self, inode: int) -> None:
        """Move a damaged file out of the way, unless another process has, and leave a notice."""
        from .locks import locked

        with locked(self._home / "state.lock"):
            if not self.path.exists() or self.path.stat().st_ino != inode:
                return
            self.path.with_name(f"{FILE}-journal").unlink(missing_ok=True)
            replace(self.path, self._home / DAMAGED)
        message = tr(
            "The state database was damaged, and is set aside as {}. Memory, conversations and opt-outs are whole;"
            " turns that waited to be judged are lost. You may delete that file.",
            self._home / DAMAGED,
        )
        State().put("failure", {"": {"message": message, "source": "state"}})

    @contextmanager
    def _connected(self) -> Iterator[sqlite3.Connection]:
        if not os.path.exists(self.path):
            make_private_folder(self._home)
            # Not `touch`: closing a file drops the locks that other threads hold on it.
            with suppress(FileExistsError):
                os.close(os.open(self.path, os.O_CREAT | os.O_EXCL, 0o600))
        inode = self.path.stat().st_ino
        try:
            with opened(self.path, lambda: _Connection(self.path)) as connection:
                if self.project not in connection.migrated:
                    self._migrate(connection)
                    connection.migrated.add(self.project)
                yield connection
        except sqlite3.DatabaseError as error:
            code = errno.EBUSY if _failed_with(error, sqlite3.SQLITE_BUSY) else errno.EIO
            if _failed_with(error, sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
                self._set_aside(inode)
            raise OSError(code, str(error), str(self.path)) from error

    @contextmanager
    def _in_memory(self) -> Iterator[sqlite3.Connection]:
        """A migrated copy, for a home in which the file cannot be created, migrated or replaced."""
        with closing(sqlite3.connect(":memory:", isolation_level=None)) as connection:
            with suppress(sqlite3.Error), closing(sqlite3.connect(f"{self.path.as_uri()}?mode=ro", uri=True)) as file:
                if file.execute("PRAGMA quick_check").fetchone() == ("ok",):
                    file.backup(connection)
            self._fill(connection, migrations.old_files(self._home, self.project))
            yield connection

    @contextmanager
    def _begun(self, durable: bool) -> Iterator[sqlite3.Connection]:
        with self._connected() as connection, connection:
            _begin(connection, "NORMAL" if durable else "OFF")
            connection.execute("SELECT 1 FROM records LIMIT 1").fetchall()  # finds damage before the caller starts
            yield connection

    @contextmanager
    def writing(self, durable: bool = True) -> Iterator[sqlite3.Connection]:
        """One transaction, which reads and writes inside it join. Unless `durable`, it does not wait for the disk."""
        joined = self._open_transaction()
        if joined:
            yield joined
            return
        with ExitStack() as stack:
            try:
                connection = stack.enter_context(self._begun(durable))
            except OSError as error:
                if error.errno != errno.EIO:
                    raise
                connection = stack.enter_context(self._begun(durable))  # a damaged file is out of the way by now
            token = _transaction.set((self.path, connection))
            try:
                yield connection
            finally:
                _transaction.reset(token)

    def rows(self, query: str, values: Sequence[object] = ()) -> list[Any]:
        """Run a query. This works in a home that cannot be written, and creates nothing in a new one."""
        joined = self._open_transaction()
        if joined:
            return joined.execute(query, values).fetchall()
        is_stored = os.path.exists(self.path) or os.path.exists(self._home / SPARE)
        if not is_stored and not migrations.old_files(self._home, self.project):
            return []
        try:
            with self._connected() as connection:
                return connection.execute(query, values).fetchall()
        except OSError as error:
            if error.errno == errno.EBUSY:
                raise
        with self._in_memory() as connection:
            return connection.execute(query, values).fetchall()

    def get(self, kind: str, key: str = "") -> Any:
        """The JSON value of a record, or None."""
        query = "SELECT value FROM records WHERE project = ? AND kind = ? AND key = ?"
        return next((json.loads(value) for (value,) in self.rows(query, (self.project, kind, key))), None)

    def all(self, kind: str) -> dict[str, Any]:
        """The records of a kind by key, the oldest first."""
        query = "SELECT key, value FROM records WHERE project = ? AND kind = ? ORDER BY rowid"
        return {key: json.loads(value) for key, value in self.rows(query, (self.project, kind))}

    def put(self, kind: str, values: Mapping[str, Any], durable: bool = True) -> None:
        """Save records by key. A value of None deletes one."""
        with self.writing(durable) as connection:
            migrations.Target(connection, self.project).put(kind, values)
            if kind in LASTING:
                self._save_spare(connection)

    def note(self, kind: str, values: Mapping[str, Any]) -> bool:
        """Save records that can be done without, not waiting for the disk. False if they could not be saved."""
        try:
            self.put(kind, values, durable=False)
        except OSError:
            return False
        return True

    def erase(self) -> None:
        """Delete all of this project's rows."""
        with self.writing() as connection:
            for table in ("records", "turns"):
                connection.execute(f"DELETE FROM {table} WHERE project = ?", (self.project,))
            self._save_spare(connection)
