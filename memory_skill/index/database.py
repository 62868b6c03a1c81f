"""The disposable SQLite index: opening it, and what it knows of files and terms."""

from __future__ import annotations

import json
import marshal
import os
import sqlite3
from array import array
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..files.disk import Stamp, make_private_folder, stamp_of, write_json
from ..files.paths import cache_folder, path_key, short_key
from ..files.scan import Listing, scan, scan_instructions
from ..files.workspace import Workspace
from ..messages import tr
from ..results import Problem
from ..text import terms
from ..text.lexicon import CODES

if TYPE_CHECKING:
    from ..files.encoding import Encoding

# Flags.
PRESENT, GLOBAL_SCOPE, ASKS, TELLS_TIME, SPOKEN, CURATED, FRAGMENT = 1, 2, 4, 8, 16, 32, 64
# A posting is an entry's number above this many bits of term count, in half occurrences.
COUNT_BITS = 5
COUNT_MASK = 2**COUNT_BITS - 1
LABEL_MARK = "^"
"""Starts a term of an entry's leading label, as in `Caroline: ...`."""

_TYPECODES = {
    "length": "H",
    "day": "I",
    "group": "I",
    "group_length": "I",
    "bond": "B",
    "flags": "B",
    "importance": "B",
}


class Columns:
    length: array[int]
    day: array[int]
    group: array[int]
    """The number of the first entry of its section or day."""
    group_length: array[int]
    """On a group's first entry, the terms in the whole group."""
    bond: array[int]
    """How closely an entry continues the one before it, from 0 to 100."""
    flags: array[int]
    importance: array[int]

    def __init__(self, stored: dict[str, bytes]) -> None:
        for name, typecode in _TYPECODES.items():
            setattr(self, name, array(typecode, stored.get(name, b"")))

    def dump(self) -> dict[str, bytes]:
        return {name: getattr(self, name).tobytes() for name in _TYPECODES}

    def append(self, **values: int) -> None:
        for name, value in values.items():
            getattr(self, name).append(value)

    def truncate(self, count: int) -> None:
        for name in _TYPECODES:
            del getattr(self, name)[count:]

    def clear(self, first: int, count: int) -> None:
        for name, typecode in _TYPECODES.items():
            getattr(self, name)[first : first + count] = array(typecode, [0]) * count


# Raise this with any change to the schema, the parser or the terms.
VERSION = 27

_WATCHED_FILES = 100

Progress = Callable[[str, int, int], None]
"""Takes a label, how much is done and how much there is."""


def is_busy(error: Exception) -> bool:
    """Another process holds the database, which is no sign of damage."""
    return getattr(error, "sqlite_errorcode", 0) & 0xFF in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED)


def packed(listing: Listing) -> bytes:
    """This version has no shared references, so equal listings give equal bytes, which compare faster."""
    return marshal.dumps(listing, 2)


def create_private_file(path: Path) -> str:
    make_private_folder(path.parent)
    os.close(os.open(path, os.O_RDWR | os.O_CREAT, 0o600))
    return str(path)


def erase(path: Path) -> None:
    """Delete a database. Windows refuses while another process, such as the MCP server, has it open: then empty it."""
    try:
        path.unlink(missing_ok=True)
    except PermissionError:
        try:
            with closing(sqlite3.connect(":memory:")) as empty, closing(sqlite3.connect(path)) as db:
                empty.backup(db)  # through SQLite, so that the others drop what they have cached
        except sqlite3.DatabaseError:
            os.truncate(path, 0)


def index_path(workspace: Workspace) -> Path:
    view = "" if workspace.with_global else "-alone"
    view += f"-{path_key(twin.root)}" if (twin := workspace.spaces[0].twin) else ""
    return cache_folder() / "index" / f"{path_key(workspace.spaces[0].root)}{view}-v{VERSION}{''.join(CODES)}.sqlite"


class Index:
    def __init__(self, workspace: Workspace, progress: Progress | None = None) -> None:
        self.workspace, self.progress = workspace, progress
        self.path = index_path(workspace)
        self.notice, self.is_copy = "", False
        self._db: sqlite3.Connection | None = None
        self._identity: int | None = None
        self._forget()

    def _forget(self) -> None:
        self.generation = ""
        self._listing = packed({})
        self.instruction_stamps: dict[str, Stamp] = {}
        self.totals: dict[str, Any] = {}
        self.columns = Columns({})
        self.memo: dict[object, Any] = {}
        """Anything derived from this generation of the index."""

    @property
    def db(self) -> sqlite3.Connection:
        if self._db is None:
            try:
                self._connect(create_private_file(self.path))
            except OSError as error:
                self.use_memory(error, copied=True)
        assert self._db is not None
        return self._db

    def _connect(self, location: str) -> None:
        self._db = sqlite3.connect(location, timeout=120, isolation_level=None, check_same_thread=False)
        self._identity = self._file_identity()
        self._db.execute("PRAGMA synchronous = OFF")

    def _file_identity(self) -> int | None:
        try:
            return os.stat(self.path).st_ino
        except OSError:
            return None

    def use_memory(self, cause: Exception, copied: bool = False) -> None:
        """With `copied` it starts from the file, which a sandbox may let it read but not write."""
        self.close()
        self._connect(":memory:")
        if copied:
            with suppress(sqlite3.Error), closing(sqlite3.connect(f"{self.path.as_uri()}?mode=ro", uri=True)) as file:
                file.backup(self.db)
                self.is_copy = True
                return
        self.notice = tr(
            "The cache at {} cannot be written ({}), so every start reads all files. Set MEMORY_SKILL_CACHE"
            " to a writable folder.",
            self.path.parent,
            cause,
        )

    def close(self) -> None:
        if self._db is not None:
            self._db.close()
        self._db = None
        self._forget()

    def discard(self) -> None:
        self.close()
        with suppress(OSError):
            os.unlink(f"{self.path}-journal")
        with suppress(OSError):
            erase(self.path)

    def load(self) -> None:
        """Follow the index to its current generation, which another process may have written."""
        if not self.db.execute("PRAGMA user_version").fetchone()[0]:  # it has no tables yet
            return self._forget()
        row = self.db.execute("SELECT value FROM state WHERE key = 'generation'").fetchone()
        if row and row[0] == self.generation:
            return None
        self._forget()
        stored = dict(self.db.execute("SELECT key, value FROM state"))
        try:
            if stored:
                self._listing, self.totals = stored["listing"], json.loads(stored["totals"])
                self.instruction_stamps = marshal.loads(stored["instruction_stamps"])
                terms.adopt(stored["thesaurus"])
                self.columns, self.generation = Columns(stored), stored["generation"]
        except (KeyError, ValueError, EOFError, TypeError) as error:
            raise sqlite3.DatabaseError(tr("the index is damaged")) from error
        return None

    def listing(self) -> Listing:
        """The files as they were when it was written."""
        try:
            return dict(marshal.loads(self._listing))
        except (ValueError, EOFError, TypeError) as error:
            raise sqlite3.DatabaseError(tr("the index is damaged")) from error

    def stamp(self) -> str:
        return str(self.generation)

    def changed_listing(self) -> Listing | None:
        """The files as they are now, or None if the index matches them."""
        if self._db is not None and self._identity != self._file_identity():
            self.close()
        self.load()
        listing = scan(self.workspace.spaces, self.workspace.settings.follow_symlinks)
        is_same = packed(listing) == self._listing or listing == self.listing()
        is_same = is_same and scan_instructions(self.workspace.spaces[0]) == self.instruction_stamps
        return None if is_same and self.generation else listing

    @contextmanager
    def snapshot(self) -> Iterator[None]:
        """Several reads that all see one generation."""
        self.db.execute("BEGIN")
        try:
            self.load()
            yield
        finally:
            self.db.rollback()

    def leave_shortcut(self, folder: str) -> None:
        """For tool calls that are made in `folder`; see shortcut.py."""
        from .shortcut import note_file

        listing = self.listing()
        stamps = {path: stamp_of(path) for path in [*listing, *self.workspace.watched]}
        files = [(name, place, stamp) for place, names in listing.items() for name, stamp in names.items()]
        # By name, the latest logs come last but for the files that are no logs.
        files.sort(key=lambda file: (file[0].upper() == "MEMORY.MD", file[0]))
        for name, place, stamp in [file for file in files if file[2][0] >= 0][-_WATCHED_FILES:]:
            stamps[os.path.join(place, name)] = list(stamp[:3])
        note = {"index": self.path.as_uri(), "root": str(self.workspace.project.root), "stamps": stamps}
        with suppress(OSError):
            if not self.notice:
                write_json(Path(note_file(folder)), note, sync=False)

    def postings(self, term: str) -> array[int]:
        row = self.db.execute("SELECT entries FROM postings WHERE term = ?", (term,)).fetchone()
        return array("I", row[0] if row else b"")

    def frequencies(self, terms: Sequence[str]) -> dict[str, int]:
        """How many entries hold each term, for those that any does."""
        sql = "SELECT term, length(entries) / 4 FROM postings WHERE term IN (SELECT value FROM json_each(?))"
        return dict(self.db.execute(sql, (json.dumps(terms),)))

    def completions(self, word: str) -> list[str]:
        """The first few terms that start with the word."""
        sql = "SELECT term FROM postings WHERE term >= ?1 AND term < ?1 || '{' AND length(term) <= ?2 LIMIT 4"
        return [term for (term,) in self.db.execute(sql, (word, len(word) + 6))]

    def possible_typos(self, word: str) -> list[str]:
        """Terms of about its length with its first letter. One slip cannot change both its start and its end."""
        sql = """SELECT term FROM postings WHERE term >= ?1 AND term < ?1 || '{' AND length(term) BETWEEN ?2 AND ?3
            AND (substr(term, 1, 3) = ?4 OR substr(term, -1) = ?5)"""
        values = (word[0], max(len(word) - 2, 4), len(word) + 1, word[:3], word[-1])
        return [term for (term,) in self.db.execute(sql, values)]

    def is_id_taken(self, entry_id: str) -> bool:
        """By any entry, visible or not. A new entry must not inherit an old one's supersession either."""
        superseded = "SELECT 1 FROM links WHERE target = ?1 AND relation = 'supersedes'"
        return bool(self.db.execute(f"SELECT 1 FROM entries WHERE id = ?1 UNION {superseded}", (entry_id,)).fetchone())

    def last_in_minute(self, day: str, minute: str) -> int:
        """The highest count in a `said` of that minute."""
        sql = """SELECT max(CAST(substr(said, length(?2) + 1) AS INT)) FROM
            (SELECT said FROM entries WHERE day = ?1 UNION ALL SELECT said FROM links WHERE day = ?1)
            WHERE substr(said, 1, length(?2)) = ?2"""
        return int(self.db.execute(sql, (day, f"{day}T{minute}.")).fetchone()[0] or 0)

    def problems(self) -> list[Problem]:
        sql = "SELECT DISTINCT * FROM problems ORDER BY path, line"
        rows = self.db.execute(sql) if self.totals.get("problems") else ()
        return [Problem(path=path, line=line, message=message) for path, line, message in rows]

    def authorship(self) -> dict[str, Any]:
        """What authors.py last learnt from git."""
        (saved,) = self.db.execute("SELECT value FROM state WHERE key = 'authors'").fetchone() or ("{}",)
        return dict(json.loads(saved))

    def conflicted_files(self) -> set[str]:
        return {path for (path,) in self.db.execute("SELECT path FROM files WHERE conflicted")}

    def is_intact(self) -> bool:
        return bool(self.db.execute("PRAGMA quick_check").fetchone()[0] == "ok")

    def note_encoding(self, path: str | Path, data: bytes, encoding: Encoding) -> None:
        row = (os.fsencode(path), short_key(data), encoding.codec, encoding.bom)
        self.db.execute("INSERT OR REPLACE INTO encodings VALUES (?, ?, ?, ?)", row)

    def encoding_of(self, path: str | Path, data: bytes) -> Encoding:
        """A file's encoding. One that must be guessed is guessed once for each version of the file's bytes."""
        from ..files.encoding import Encoding, as_utf8, detect

        if encoding := as_utf8(data):
            return encoding
        sql = "SELECT codec, bom FROM encodings WHERE path = ? AND checksum = ?"
        if row := self.db.execute(sql, (os.fsencode(path), short_key(data))).fetchone():
            return Encoding(*row)
        self.note_encoding(path, data, encoding := detect(data))
        return encoding

    def files_not_in_utf8(self) -> dict[str, str]:
        """The name of the encoding in which each was read, by path."""
        from ..files.encoding import Encoding

        rows = self.db.execute("SELECT path, checksum, codec FROM encodings WHERE codec != 'utf-8' ORDER BY path")
        found = {}
        for path, checksum, codec in rows.fetchall():
            with suppress(OSError):
                if short_key(Path(os.fsdecode(path)).read_bytes()) == checksum:
                    found[os.fsdecode(path)] = Encoding(codec).name
        return found

    def decode(self, path: str | Path, data: bytes) -> str:
        return self.encoding_of(path, data).decode(data)
