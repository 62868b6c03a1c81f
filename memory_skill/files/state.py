"""The state database: what the product keeps in the home besides conversations, the journal, tokens and the log.

One SQLite file serves all projects. Deleted rows are overwritten and no write-ahead log is kept, so text that is
removed is gone from the disk.
"""

import errno
import json
import os
import sqlite3
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from .disk import make_private_folder
from .paths import state_folder

FILE = "state.sqlite"
MACHINE = ""
"""In place of a project's id, for what belongs to no project."""
_BUSY_SECONDS = 10

MIGRATIONS = (
    """
    CREATE TABLE records (
        project TEXT NOT NULL, kind TEXT NOT NULL, key TEXT NOT NULL, value TEXT NOT NULL, time REAL NOT NULL,
        PRIMARY KEY (project, kind, key)
    );
    CREATE TABLE turns (
        number INTEGER PRIMARY KEY AUTOINCREMENT, project TEXT NOT NULL, conversation TEXT NOT NULL, id TEXT NOT NULL,
        key TEXT NOT NULL, role TEXT NOT NULL, time REAL NOT NULL, status TEXT NOT NULL, text TEXT NOT NULL DEFAULT '',
        speaker TEXT NOT NULL DEFAULT '{}', stamp REAL NOT NULL DEFAULT 0, fresh INTEGER NOT NULL DEFAULT 0,
        ended INTEGER NOT NULL DEFAULT 0, attempts INTEGER NOT NULL DEFAULT 0
    );
    CREATE INDEX turns_by_conversation ON turns (project, conversation);
    CREATE INDEX turns_by_key ON turns (project, key);
    CREATE INDEX turns_by_id ON turns (project, id);
    CREATE INDEX turns_by_status ON turns (project, status)
    """,
)
"""The schema, a step for each version. A released step never changes."""


def _migrate(connection: sqlite3.Connection) -> None:
    if connection.execute("PRAGMA user_version").fetchone()[0] >= len(MIGRATIONS):
        return
    with connection:
        connection.execute("BEGIN IMMEDIATE")
        for step in MIGRATIONS[connection.execute("PRAGMA user_version").fetchone()[0] :]:
            for statement in step.split(";"):
                connection.execute(statement)
        connection.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")


class State:
    """One project's part of the database, or the machine's. Every failure is raised as an OSError."""

    def __init__(self, project: str = MACHINE) -> None:
        self.project = project
        self.path: Path = state_folder() / FILE

    @contextmanager
    def _connected(self) -> Iterator[sqlite3.Connection]:
        try:
            with closing(sqlite3.connect(self.path, _BUSY_SECONDS, isolation_level=None)) as connection:
                _migrate(connection)
                yield connection
        except sqlite3.DatabaseError as error:
            raise OSError(errno.EIO, str(error), str(self.path)) from error

    @contextmanager
    def writing(self, durable: bool = True) -> Iterator[sqlite3.Connection]:
        """One transaction, inside which no other may start. Unless `durable`, it does not wait for the disk."""
        make_private_folder(self.path.parent)
        if not self.path.exists():
            self.path.touch(0o600)
        with self._connected() as connection, connection:
            connection.execute("PRAGMA secure_delete = ON")
            connection.execute(f"PRAGMA synchronous = {'NORMAL' if durable else 'OFF'}")
            connection.execute("BEGIN IMMEDIATE")
            yield connection

    def rows(self, query: str, values: Sequence[object] = ()) -> list[Any]:
        """The answer to a query. Reading creates nothing, so it works in a home that cannot be written."""
        if not os.path.exists(self.path):
            return []
        with self._connected() as connection:
            return connection.execute(query, values).fetchall()

    def get(self, kind: str, key: str = "") -> Any:
        """The JSON value of a record, or None."""
        query = "SELECT value FROM records WHERE project = ? AND kind = ? AND key = ?"
        return next((json.loads(value) for (value,) in self.rows(query, (self.project, kind, key))), None)

    def all(self, kind: str) -> dict[str, Any]:
        """The records of a kind by key, the oldest first."""
        query = "SELECT key, value FROM records WHERE project = ? AND kind = ? ORDER BY rowid"
        return {key: json.loads(value) for key, value in self.rows(query, (self.project, kind))}

    def put(self, kind: str, values: dict[str, Any], durable: bool = True) -> None:
        """Save records by key. A value of None deletes one."""
        with self.writing(durable) as connection:
            for key, value in values.items():
                place = (self.project, kind, key)
                if value is None:
                    connection.execute("DELETE FROM records WHERE project = ? AND kind = ? AND key = ?", place)
                else:
                    text = json.dumps(value, ensure_ascii=False).encode(errors="replace").decode()
                    connection.execute("REPLACE INTO records VALUES (?, ?, ?, ?, ?)", (*place, text, time.time()))
