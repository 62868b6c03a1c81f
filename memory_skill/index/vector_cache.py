"""Vectors by model and text, shared by all projects."""

import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from ..core.entry import Entry, digest
from ..core.errors import ModelError
from ..core.vocabulary import GENERIC_TITLES
from ..files.paths import cache_folder
from ..messages import tr
from .database import create_private_file, erase, is_busy

LONGEST_TEXT = 2000


def cache_path(model: str) -> Path:
    return cache_folder() / "vectors" / f"{digest(model, length=16)}.sqlite"


def embedded_text(content: str, title: str) -> str:
    return content if title in GENERIC_TITLES else f"{title}: {content}"


def key_of(text: str) -> str:
    return digest(text[:LONGEST_TEXT], length=20)


class VectorCache:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        db.execute("PRAGMA synchronous = OFF")
        db.execute("CREATE TABLE IF NOT EXISTS vectors (key TEXT PRIMARY KEY, vector BLOB)")

    def get(self, keys: Iterable[str]) -> dict[str, bytes]:
        sql = "SELECT vector FROM vectors WHERE key = ?"
        return {key: row[0] for key in keys if (row := self._db.execute(sql, (key,)).fetchone())}

    def put(self, vectors: Mapping[str, bytes]) -> None:
        with self._db:
            self._db.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?)", vectors.items())


@contextmanager
def open_cache(model: str) -> Iterator[VectorCache]:
    path, location = cache_path(model), ":memory:"
    with suppress(OSError):
        location = create_private_file(path)
    try:
        with closing(sqlite3.connect(location, timeout=30)) as db:
            yield VectorCache(db)
    except sqlite3.DatabaseError as error:
        if not is_busy(error):
            erase(path)
        raise ModelError(tr("the vector cache failed ({}) and is rebuilt on the next call", error)) from error


def drop_vectors(entries: Iterable[Entry]) -> None:
    """For every model."""
    keys = [(key_of(embedded_text(entry.content, title)),) for entry in entries for title in ("", *entry.heading[-1:])]
    for path in cache_folder().glob("vectors/*.sqlite"):
        with closing(sqlite3.connect(path, timeout=30)) as db, suppress(sqlite3.DatabaseError), db:
            db.execute("PRAGMA secure_delete = ON")
            db.executemany("DELETE FROM vectors WHERE key = ?", keys)
