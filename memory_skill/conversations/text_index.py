"""The full-text indexes of what is searched beside the entries: turns, summaries and commit messages.

They are caches, made again from their sources. A source is a conversation or a commit, and gives any number of texts.
"""

from __future__ import annotations

import json
import os
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import Any, NamedTuple

from ..files.paths import cache_folder
from ..files.pool import opened
from ..index.database import VERSION, create_private_file, erase, is_busy
from ..search.overlap import Overlap
from ..text.terms import search_terms, worth

_SCHEMA = """
CREATE TABLE IF NOT EXISTS {0} (n INTEGER PRIMARY KEY, source TEXT, length INT, may_lead INT, data TEXT);
CREATE INDEX IF NOT EXISTS {0}_by_source ON {0} (source, length);
CREATE VIRTUAL TABLE IF NOT EXISTS {0}_words USING fts5(terms, tokenize = "ascii tokenchars '-_./@:+#'");
CREATE VIRTUAL TABLE IF NOT EXISTS {0}_vocabulary USING fts5vocab({0}_words, row);
"""
_AMONG = "IN (SELECT value FROM json_each(?))"


class Text(NamedTuple):
    source: str
    terms: Sequence[str]
    data: Any
    """Any JSON that its finder needs."""
    may_lead: bool = True
    """It may be the answer to a prompt, and not only come along with one."""


def telling_terms(text: str) -> list[str]:
    return list(filter(worth, search_terms(text)))


class Texts:
    """The texts of one kind."""

    def __init__(self, db: sqlite3.Connection, kind: str) -> None:
        self._db, self._kind = db, kind
        self._frequencies: dict[str, int] = {}
        self._summed: dict[str, list[Any]] = {}

    def _changed(self) -> None:
        self._frequencies.clear()
        self._summed.clear()

    def _over_all(self, columns: str, where: str = "1") -> list[Any]:
        """The rows of a query that reads every text. They are kept until one changes."""
        if columns not in self._summed:
            self._summed[columns] = self._db.execute(f"SELECT {columns} FROM {self._kind} WHERE {where}").fetchall()
        return self._summed[columns]

    def remove(self, source: str) -> None:
        self._changed()
        own = f"FROM {self._kind} WHERE source = ?"
        self._db.execute(f"DELETE FROM {self._kind}_words WHERE rowid IN (SELECT n {own})", (source,))
        self._db.execute(f"DELETE {own}", (source,))

    def add(self, text: Text) -> None:
        self._changed()
        values = text.source, len(text.terms), text.may_lead, json.dumps(text.data, ensure_ascii=False)
        number = self._db.execute(f"INSERT INTO {self._kind} VALUES (NULL, ?, ?, ?, ?)", values).lastrowid
        self._db.execute(f"INSERT INTO {self._kind}_words (rowid, terms) VALUES (?, ?)", (number, " ".join(text.terms)))

    def scrub(self) -> None:
        """Merge the index's segments, in which deleted terms stay until then."""
        self._db.execute(f"INSERT INTO {self._kind}_words ({self._kind}_words) VALUES ('optimize')")

    def frequencies(self, terms: Iterable[str]) -> dict[str, int]:
        sql = f"SELECT term, doc FROM json_each(?) CROSS JOIN {self._kind}_vocabulary ON term = value"
        known, terms = self._frequencies, list(terms)
        if new := [term for term in terms if term not in known]:
            known |= dict.fromkeys(new, 0) | dict(self._db.execute(sql, (json.dumps(new),)))
        return {term: known[term] for term in terms if known[term]}

    def totals(self) -> tuple[int, float]:
        """How many texts there are, and their mean length."""
        ((count, length),) = self._over_all("count(*), avg(length)")
        return count, length or 1.0

    def overlap(self, query: str) -> Overlap:
        return Overlap(search_terms(query), self.frequencies, *self.totals())

    def _select(self, rest: str, *values: object) -> list[Text]:
        sql = (
            f"SELECT source, terms, data, may_lead FROM {self._kind} JOIN {self._kind}_words AS w ON n = w.rowid {rest}"
        )
        rows = self._db.execute(sql, values)
        return [Text(source, terms.split(), json.loads(data), bool(leads)) for source, terms, data, leads in rows]

    def matching(self, terms: Iterable[str], limit: int, sources: Iterable[str] | None = None) -> list[Text]:
        """The texts that have most of some terms, the best first."""
        query = " OR ".join('"' + term.replace('"', '""') + '"' for term in terms)
        among = [] if sources is None else [json.dumps(list(sources))]
        where = f"{self._kind}_words MATCH ?" + f" AND source {_AMONG}" * len(among)
        return self._select(f"WHERE {where} ORDER BY rank LIMIT ?", query, *among, limit) if query else []

    def leading_sources(self) -> set[str]:
        return {source for (source,) in self._over_all("DISTINCT source", "may_lead")}

    def of(self, sources: Iterable[str]) -> list[Text]:
        return self._select(f"WHERE source {_AMONG} ORDER BY n", json.dumps(list(sources)))

    def starting(self, prefix: str) -> list[Text]:
        return self._select("WHERE source >= ? AND source < ? LIMIT 1", prefix, prefix + "~")

    def count_leading(self) -> int:
        return int(self._db.execute(f"SELECT total(may_lead) FROM {self._kind}").fetchone()[0])

    def naming(self, name: str) -> list[Text]:
        """The texts whose data holds an id."""
        return self._select("WHERE instr(data, ?)", name)


class TextIndex:
    """One file, with texts of some kinds and a stamp for each source. Changes are made inside `with index.db`."""

    def __init__(self, location: Path | str, kinds: Sequence[str]) -> None:
        self.db = sqlite3.connect(location, timeout=60, check_same_thread=False)
        self.kinds = {kind: Texts(self.db, kind) for kind in kinds}
        self._version = None

    def catch_up(self) -> None:
        """Follow the file if it is new to this connection, or another has changed or emptied it."""
        (version,) = self.db.execute("PRAGMA data_version").fetchone()
        if version != self._version:
            stamps = "CREATE TABLE IF NOT EXISTS stamps (source TEXT PRIMARY KEY, stamp TEXT);"
            tables = "".join(map(_SCHEMA.format, self.kinds))
            self.db.executescript(f"PRAGMA secure_delete = ON; PRAGMA synchronous = OFF; {stamps}{tables}")
            self.kinds, self._version = {kind: Texts(self.db, kind) for kind in self.kinds}, version

    def close(self) -> None:
        self.db.close()

    def stamps(self) -> dict[str, str]:
        return dict(self.db.execute("SELECT source, stamp FROM stamps"))

    def reset(self, source: str, stamp: str | None = None) -> None:
        """Remove a source's texts. With a stamp it counts as read."""
        for texts in self.kinds.values():
            texts.remove(source)
        self.db.execute("DELETE FROM stamps WHERE source = ?", (source,))
        if stamp:
            self.db.execute("INSERT INTO stamps VALUES (?, ?)", (source, stamp))

    def scrub(self) -> None:
        with self.db:
            for texts in self.kinds.values():
                texts.scrub()


def index_path(state: Path, name: str = "") -> Path:
    return cache_folder() / "conversations" / f"{state.name}-v{VERSION}{name}.sqlite"


@contextmanager
def open_index(path: Path, *kinds: str) -> Iterator[TextIndex]:
    """A damaged file is erased, so that the operation's next try makes it again."""
    try:
        if not os.access(path, os.W_OK):
            create_private_file(path)
        keeper: AbstractContextManager[TextIndex] = opened(path, lambda: TextIndex(path, kinds))
    except OSError:  # the main index tells the user of this
        keeper = nullcontext(TextIndex(":memory:", kinds))
    try:
        with keeper as index:
            index.catch_up()
            yield index
    except sqlite3.DatabaseError as error:
        if not is_busy(error):
            erase(path)
        raise
