"""The disposable full-text index of conversations. A passage is a few exchanges in a row."""

from __future__ import annotations

import json
import sqlite3
from collections.abc import Iterable, Sequence
from pathlib import Path

from ..files.paths import cache_folder
from .database import VERSION, create_private_file

_SCHEMA = """
PRAGMA secure_delete = ON;
PRAGMA synchronous = OFF;
CREATE TABLE IF NOT EXISTS files (name TEXT PRIMARY KEY, stamp TEXT);
CREATE TABLE IF NOT EXISTS passages (n INTEGER PRIMARY KEY, name TEXT, first INT, length INT);
CREATE INDEX IF NOT EXISTS passages_name ON passages (name);
CREATE VIRTUAL TABLE IF NOT EXISTS words USING fts5(terms, tokenize = "ascii tokenchars '-_./@:+#'");
CREATE VIRTUAL TABLE IF NOT EXISTS vocabulary USING fts5vocab(words, row)
"""


def passages_path(state: Path) -> Path:
    return cache_folder() / "conversations" / f"{state.name}-v{VERSION}.sqlite"


class Passages:
    def __init__(self, state: Path) -> None:
        try:
            location = create_private_file(passages_path(state))
        except OSError:  # the main index tells the user of this
            location = ":memory:"
        self._db = sqlite3.connect(location, timeout=60)
        try:
            self._db.executescript(_SCHEMA)
        except sqlite3.Error:
            self.close()  # or Windows could not delete the damaged file
            raise

    def close(self) -> None:
        self._db.close()

    def stamps(self) -> dict[str, str]:
        return dict(self._db.execute("SELECT name, stamp FROM files"))

    def replace(self, name: str, stamp: str | None, passages: Iterable[tuple[int, Sequence[str]]]) -> None:
        """Each passage is the number of its first exchange, and its terms."""
        with self._db as db:
            db.execute("DELETE FROM files WHERE name = ?", (name,))
            db.execute("DELETE FROM words WHERE rowid IN (SELECT n FROM passages WHERE name = ?)", (name,))
            db.execute("DELETE FROM passages WHERE name = ?", (name,))
            if stamp:
                db.execute("INSERT INTO files VALUES (?, ?)", (name, stamp))
            for first, terms in passages:
                row = db.execute("INSERT INTO passages VALUES (NULL, ?, ?, ?)", (name, first, len(terms)))
                db.execute("INSERT INTO words (rowid, terms) VALUES (?, ?)", (row.lastrowid, " ".join(terms)))

    def scrub(self) -> None:
        """Deleted terms stay in the file until its segments are merged."""
        with self._db as db:
            db.execute("INSERT INTO words (words) VALUES ('optimize')")

    def totals(self) -> tuple[int, float]:
        """How many passages there are, and their mean length."""
        count, length = self._db.execute("SELECT count(*), avg(length) FROM passages").fetchone()
        return count, length or 1.0

    def frequencies(self, terms: Iterable[str]) -> dict[str, int]:
        sql = "SELECT term, doc FROM json_each(?) CROSS JOIN vocabulary ON term = value"
        return dict(self._db.execute(sql, (json.dumps(list(terms)),)))

    def matching(self, terms: Iterable[str], names: Iterable[str], limit: int) -> list[tuple[str, int, list[str]]]:
        """The best passages of these conversations: name, first exchange and terms."""
        query = " OR ".join('"' + term.replace('"', '""') + '"' for term in terms)
        sql = """SELECT name, first, terms FROM words JOIN passages ON n = words.rowid
            WHERE words MATCH ? AND name IN (SELECT value FROM json_each(?)) ORDER BY rank LIMIT ?"""
        rows = self._db.execute(sql, (query, json.dumps(list(names)), limit)) if query else ()
        return [(name, first, text.split()) for name, first, text in rows]
