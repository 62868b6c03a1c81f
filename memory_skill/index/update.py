"""Bringing the index up to date with the files that changed."""

from __future__ import annotations

import json
import marshal
import os
import time
from array import array
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from ..core import limits
from ..core.errors import contained
from ..files.disk import Stamp
from ..files.encoding import mixed_encoding_problem
from ..files.paths import short_key
from ..files.scan import (
    LEAVES_FOLDER,
    RESERVED_NAME,
    TOO_DEEP,
    Listing,
    instruction_file,
    is_conflict_copy,
    is_cue_file,
    scan_instructions,
)
from ..messages import N_, cause, tr, user_language
from ..text import terms
from . import cues, links
from .database import COUNT_BITS, Index, packed
from .links import resolve

_SCHEMA = """
CREATE TABLE IF NOT EXISTS state (key TEXT PRIMARY KEY, value);
CREATE TABLE IF NOT EXISTS files (
    path TEXT PRIMARY KEY, checksum TEXT, first INT, count INT, terms TEXT, conflicted INT);
CREATE TABLE IF NOT EXISTS encodings (path BLOB PRIMARY KEY, checksum TEXT, codec TEXT, bom INT) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS problems (path TEXT, line INT, message TEXT);
CREATE TABLE IF NOT EXISTS postings (term TEXT PRIMARY KEY, entries BLOB) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS links (
    path TEXT, line INT, source TEXT, relation TEXT, target TEXT, strength REAL, day TEXT, said TEXT);
CREATE TABLE IF NOT EXISTS entries (
    n INTEGER PRIMARY KEY, id TEXT, type TEXT, importance REAL, day TEXT, kind TEXT, scope TEXT, state TEXT,
    private INT, shareable INT, trusted INT, pinned INT, expires TEXT, standing REAL, precedence INT,
    shadow INT DEFAULT 0, repeats INT DEFAULT 0, last_seen TEXT, replaced_by TEXT, outdated_by TEXT,
    derived INT DEFAULT 0, said TEXT, wording TEXT, section TEXT,
    path TEXT, line INT, end_line INT, heading TEXT, shape TEXT, meta TEXT, content TEXT, own_id TEXT, former_id TEXT,
    draft INT, turn TEXT, said_in TEXT, disagrees_with TEXT, deleted INT, step INT,
    branch TEXT, words TEXT, author TEXT, checksum TEXT, refuted INT);
CREATE TABLE IF NOT EXISTS cues (path TEXT, scope TEXT, kind TEXT, id TEXT, checksum TEXT, words TEXT, together TEXT);
CREATE INDEX IF NOT EXISTS cues_id ON cues (id, kind);
CREATE INDEX IF NOT EXISTS cues_path ON cues (path);
CREATE TABLE IF NOT EXISTS marks (
    path TEXT, scope TEXT, kind TEXT, older TEXT, older_checksum TEXT, newer TEXT, newer_checksum TEXT);
CREATE TABLE IF NOT EXISTS authors (words TEXT PRIMARY KEY, name TEXT, email TEXT) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS triggers (n INT, strength INT, key TEXT, needs TEXT, unless TEXT);
CREATE TABLE IF NOT EXISTS lifted (path TEXT, id TEXT);
CREATE TABLE IF NOT EXISTS instructions (file TEXT, line INT, topic TEXT, text TEXT);
CREATE TABLE IF NOT EXISTS twin_keys (n INT, key INT, PRIMARY KEY (n, key)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS twins (key INT, earlier TEXT, later TEXT, said TEXT);
CREATE INDEX IF NOT EXISTS twins_key ON twins (key);
CREATE INDEX IF NOT EXISTS twins_earlier ON twins (earlier);
CREATE INDEX IF NOT EXISTS links_source ON links (source);
CREATE INDEX IF NOT EXISTS links_target ON links (target);
CREATE INDEX IF NOT EXISTS links_path ON links (path);
PRAGMA user_version = 1
"""
# A new index gets these after its rows, which is faster than keeping them up row by row.
_LATE_SCHEMA = """
CREATE INDEX IF NOT EXISTS entries_branch ON entries (branch, id) WHERE branch IS NOT NULL;
CREATE INDEX IF NOT EXISTS triggers_key ON triggers (key);
CREATE INDEX IF NOT EXISTS triggers_n ON triggers (n);
CREATE INDEX IF NOT EXISTS twin_keys_key ON twin_keys (key);
CREATE INDEX IF NOT EXISTS entries_id ON entries (id);
CREATE INDEX IF NOT EXISTS entries_day ON entries (day, kind, state, shadow, replaced_by, deleted, expires, standing);
CREATE INDEX IF NOT EXISTS entries_standing ON entries (standing, day) WHERE standing > 0;
CREATE INDEX IF NOT EXISTS entries_curated ON entries (kind) WHERE kind != 'log';
CREATE INDEX IF NOT EXISTS entries_derived ON entries (derived) WHERE derived;
CREATE INDEX IF NOT EXISTS entries_shadow ON entries (shadow) WHERE shadow;
CREATE INDEX IF NOT EXISTS entries_former ON entries (former_id) WHERE former_id IS NOT NULL;
CREATE INDEX IF NOT EXISTS entries_private ON entries (private) WHERE private;
CREATE INDEX IF NOT EXISTS entries_turn ON entries (turn) WHERE turn IS NOT NULL;
CREATE INDEX IF NOT EXISTS entries_forgotten ON entries (state) WHERE state = 'forgotten';
CREATE INDEX IF NOT EXISTS entries_struck ON entries (state) WHERE state = 'struck';
"""
_TABLES = """state files problems postings links entries triggers instructions twin_keys twins lifted authors cues
    marks""".split()
_SPARE_NUMBERS = 5000
_NUMBERED_TABLES = ("entries", "triggers", "twin_keys")
_NAME_PROBLEM = N_("This name is not UTF-8, so the file is skipped. Rename it.")
_FILE_FAILED = N_("memory-skill failed on this file ({}), and skips it. Undo the last edit, and report the fault.")
_PASS_FAILED = N_("memory-skill failed to compare the entries here ({}). Report the fault.")
_COPY_PROBLEM = N_(
    "This is a copy that a file-sync tool made, and is skipped. Move what it adds to the original; delete it."
)
_SKIPPED = {
    LEAVES_FOLDER: N_(
        "This link leaves the memory folder and is not followed. To allow it set `follow_symlinks: true`"
        " in the user's config.yaml."
    ),
    TOO_DEEP: N_("This folder lies too deep, and its files are skipped. Move them to at most five folders down."),
    RESERVED_NAME: N_("Folders of this name hold no entries, so its files are skipped. Rename it."),
}


class _Refusal(str):
    """A reason that can pass with no change to the stamp: on Windows, another program may hold the file."""


def _is_unsettled(stamp: Stamp, data: bytes | str | None, now: int) -> bool:
    """Whether to read it again next time. A second edit within the file system's clock tick keeps the stamp."""
    tick = 2_000_000_000 if stamp[1] % 1_000_000_000 == 0 == stamp[2] % 10_000_000 else 20_000_000
    return isinstance(data, _Refusal) or 0 <= now - max(stamp[2], stamp[1] if stamp[1] <= now else 0) < tick


def _read(path: str, stamp: Stamp) -> bytes | str:
    """A file's bytes, or the reason why there are none."""
    if stamp in _SKIPPED:
        return _SKIPPED[stamp]
    if is_conflict_copy(os.path.basename(path)):
        return _COPY_PROBLEM
    if stamp[0] > limits.FILE_BYTES:
        return tr("This file is larger than 8 MB and is skipped. Split it.")
    try:
        with open(path, "rb") as file:
            return file.read()
    except FileNotFoundError:
        return b""
    except OSError as error:
        return _Refusal(tr("This cannot be read ({}) and is skipped. Fix its permissions.", cause(error)))


class Update:
    """One write transaction on the index."""

    def __init__(self, index: Index) -> None:
        self.index, self.db, self.columns = index, index.db, index.columns
        self.added: defaultdict[str, array[int]] = defaultdict(lambda: array("I"))
        self.dropped: defaultdict[str, list[tuple[int, int]]] = defaultdict(list)
        self.ids: set[str] = set()
        """The entries whose copies and twins must be worked out again."""
        self.dropped_keys: set[int] = set()
        self.changed = False

    def _values(self, sql: str, *values: object) -> set[Any]:
        return {value for (value,) in self.db.execute(sql, values)}

    @cached_property
    def _has_cues(self) -> bool:
        """It is first asked once the cue files are in."""
        return bool(self.db.execute("SELECT 1 FROM cues WHERE kind = 'cue'").fetchone())

    def _touch(self, path: str, first: int, end: int) -> None:
        """Note a file's entries, and those that it says again."""
        self.ids |= self._values("SELECT id FROM entries WHERE n >= ? AND n < ?", first, end)
        self.ids |= self._values("SELECT target FROM links WHERE path = ? AND relation IN ('repeat', 'into')", path)

    def drop(self, path: str) -> None:
        row = self.db.execute("SELECT first, count, terms FROM files WHERE path = ?", (path,)).fetchone()
        if row:
            first, count, terms = row
            for term in terms.split():
                self.dropped[term].append((first, first + count))
            self.columns.clear(first, count)
            self._touch(path, first, first + count)
            self.dropped_keys |= self._values("SELECT key FROM twin_keys WHERE n >= ? AND n < ?", first, first + count)
            for table in _NUMBERED_TABLES:
                self.db.execute(f"DELETE FROM {table} WHERE n >= ? AND n < ?", (first, first + count))
            for table in ("files", "links", "problems", "lifted"):
                self.db.execute(f"DELETE FROM {table} WHERE path = ?", (path,))
            self.changed = True

    def note_problem(self, path: str, line: int, message: str) -> None:
        self.db.execute("INSERT INTO problems VALUES (?, ?, ?)", (path, line, message))
        self.changed = True

    def _add(self, path: str, data: bytes, first: int) -> tuple[set[str], bool]:
        """Add a file's entries from the number `first` on. Returns their terms, and whether it is conflicted."""
        from ..files import notation
        from . import rows

        workspace, encoding = self.index.workspace, self.index.encoding_of(path, data)
        text = encoding.decode(data)
        if encoding.codec != "utf-8" and (problem := mixed_encoding_problem(data, encoding)):
            self.note_problem(path, *problem)
        document = rows.parse(path, workspace.scope_of(path), workspace.subfolder(path), text)
        if os.path.basename(path) == notation.LIFTED_FILE:
            self.db.executemany(
                "INSERT INTO lifted VALUES (?, ?)", [(path, each) for each in notation.lifted_ids(text)]
            )
        cued = cues.of_entries(self.db, document.entries) if self._has_cues else {}
        terms = rows.add_to_columns(document, self.columns, self.added, cued)
        rows.insert(self.db, document, first, self.columns, cued)
        self._touch(path, first, len(self.columns.flags))
        return terms, document.conflicted

    def _skip(self, path: str, first: int, error: Exception) -> None:
        """Take back what was added of a file, and name it."""
        self.columns.truncate(first)
        for postings in self.added.values():
            del postings[bisect_left(postings, first << COUNT_BITS) :]
        for table in _NUMBERED_TABLES:
            self.db.execute(f"DELETE FROM {table} WHERE n >= ?", (first,))
        self.db.execute("DELETE FROM links WHERE path = ?", (path,))
        self.note_problem(path, 1, tr(_FILE_FAILED, type(error).__name__))

    def refresh(self, path: str, data: bytes | str) -> None:
        checksum = data if isinstance(data, str) else f"{len(data)}-{short_key(data)}"
        if self.db.execute("SELECT 1 FROM files WHERE path = ? AND checksum = ?", (path, checksum)).fetchone():
            return
        self.drop(path)
        first, terms, conflicted = len(self.columns.flags), set[str](), False
        if isinstance(data, str):
            self.note_problem(path, 1, data)
        else:
            add, skip = partial(self._add, path, data, first), partial(self._skip, path, first)
            terms, conflicted = contained(add, (terms, conflicted), skip)
        row = (path, checksum, first, len(self.columns.flags) - first, " ".join(terms), conflicted)
        self.db.execute("INSERT INTO files VALUES (?, ?, ?, ?, ?, ?)", row)
        self.changed = True

    def refresh_cues(self, path: str, data: bytes | str) -> set[str]:
        """Take in a cue file. Returns the files whose entries gain or lose a cue, which must be read again."""
        text = self.index.decode(path, data) if data and isinstance(data, bytes) else ""
        ids = cues.replace(self.db, path, self.index.workspace.scope_of(path), text)
        holding = "SELECT DISTINCT path FROM entries WHERE id IN (SELECT value FROM json_each(?))"
        paths = self._values(holding, json.dumps(list(ids)))
        self.db.executemany("UPDATE files SET checksum = '' WHERE path = ?", [(each,) for each in paths])
        self.changed = True
        return paths

    def compare(self, path: Path, work: Callable[[], object]) -> None:
        """Run a pass over many entries. If it fails, only its marks are missing, and `check` names the file."""
        contained(work, None, lambda error: self.note_problem(str(path), 1, tr(_PASS_FAILED, type(error).__name__)))

    def follow_authors(self, first_new: int) -> None:
        from . import authors

        reassigned = authors.follow(self.index, first_new)
        self.ids.update(reassigned)
        self.changed |= bool(reassigned)

    def save_postings(self, was_empty: bool) -> None:
        kept, gone = [], []
        for term in sorted(self.added.keys() | self.dropped.keys()):
            postings = array("I") if was_empty else self.index.postings(term)
            for first, end in self.dropped.get(term, ()):
                del postings[bisect_left(postings, first << COUNT_BITS) : bisect_left(postings, end << COUNT_BITS)]
            postings.extend(self.added.get(term, ()))
            if postings:
                kept.append((term, postings.tobytes()))
            else:
                gone.append((term,))
        self.db.executemany("INSERT OR REPLACE INTO postings VALUES (?, ?)", kept)
        self.db.executemany("DELETE FROM postings WHERE term = ?", gone)

    def totals(self) -> dict[str, object]:
        columns = self.columns
        (noted,) = self.db.execute("SELECT group_concat(branch || id) FROM entries WHERE branch IS NOT NULL").fetchone()
        days, language = set(columns.day) - {0}, user_language()
        return {
            "entries": len(columns.flags) - columns.flags.count(0),
            "terms": sum(columns.length),
            "groups": len(columns.group_length) - columns.group_length.count(0),
            "branch_notes": noted and short_key(noted.encode()),
            "first_day": min(days, default=0),
            "last_day": max(days, default=0),
            "links": self.db.execute("SELECT count(*) FROM links WHERE strength > 0").fetchone()[0],
            "cues": int(self._has_cues),
            "cued_days": cues.days_without_record(self.db),
            "standing": self.db.execute("SELECT count(*) FROM entries WHERE standing > 0").fetchone()[0],
            "shadows": self.db.execute("SELECT count(*) FROM entries WHERE shadow").fetchone()[0],
            # That of the problems' messages; none if processes with several locales wrote them.
            "language": language if self.index.totals.get("language", language) == language else "",
            "problems": self.db.execute("SELECT count(*) FROM problems").fetchone()[0],
        }


Stale = tuple[str, str, Stamp | None]
"""A file's folder, name and stamp, which is None if it is gone."""


def _stale_files(listing: Listing, known: Listing) -> list[Stale]:
    stale: list[Stale] = []
    for folder in listing.keys() | known.keys():
        now, before = listing.get(folder, {}), known.get(folder, {})
        if now != before:
            stale += [(folder, name, stamp) for name, stamp in now.items() if before.get(name) != stamp]
            stale += [(folder, name, None) for name in before.keys() - now.keys()]
    return stale


def _follow_cues(change: Update, stale: list[Stale], listing: Listing, now: int) -> list[Stale]:
    """Take in the cue files that changed. Returns the other stale files, with those that the cues are about."""
    others: dict[str, Stale] = {}
    touched: set[str] = set()
    for folder, name, stamp in stale:
        path = os.path.join(folder, name)
        if not is_cue_file(path):
            others[path] = folder, name, stamp
        elif name.isprintable():
            data = _read(path, stamp) if stamp else b""
            touched |= change.refresh_cues(path, data)
            if stamp and _is_unsettled(stamp, data, now):
                listing[folder][name] = (stamp[0], 0, 0, 0)
    for folder, name in map(os.path.split, touched - others.keys()):
        others[os.path.join(folder, name)] = folder, name, listing.get(folder, {}).get(name)
    return sorted(others.values(), key=lambda item: item[:2])


def _follow_instructions(change: Update, first_new: int, now: int) -> dict[str, object]:
    """Compare the new entries with AGENTS.md and its like, or all entries if one of those changed."""
    index = change.index
    space = index.workspace.spaces[0]
    stamps = scan_instructions(space)
    read = {name: _read(path, stamp) for name, stamp in stamps.items() if (path := instruction_file(space, name))}
    files = {name: data for name, data in read.items() if isinstance(data, bytes)}
    checksum = " ".join(f"{name}-{short_key(data)}" for name, data in files.items())
    (known,) = index.db.execute("SELECT value FROM state WHERE key = 'instructions'").fetchone() or ("",)
    if checksum != known or (files and first_new < len(index.columns.flags)):
        from . import instructions

        if checksum != known:
            index.db.execute("DELETE FROM problems WHERE path = ?", (str(space.root),))
            change.compare(space.root, partial(instructions.replace, index, files))
        instructions.compare_entries(index, first_new if checksum == known else 0)
        change.changed = True
    stamps |= {name: (stamp[0], 0, 0, 0) for name, stamp in stamps.items() if _is_unsettled(stamp, read.get(name), now)}
    return {"instructions": checksum, "instruction_stamps": marshal.dumps(stamps)}


def update(index: Index, listing: Listing) -> None:
    try:
        _update(index, listing)
    except BaseException:
        index.close()  # rolls back, and drops columns that were half changed
        raise


def _is_wasteful(index: Index, stale: list[Stale]) -> bool:
    """Whether to start over, since each edit leaves its file's old entry numbers unused.

    Those of the files at hand count twice. So a large update, which is slow anyway, does it, and not the next store.
    """
    sql = "SELECT count FROM files WHERE path = ? AND checksum NOT LIKE ?"  # which starts with the size
    edited = ((_storable(os.path.join(folder, name)), f"{stamp and stamp[0]}-%") for folder, name, stamp in stale)
    leaving = sum(count for values in edited for (count,) in index.db.execute(sql, values))
    return bool(index.columns.flags.count(0) + 2 * leaving > _SPARE_NUMBERS + index.totals["entries"])


def _storable(path: str) -> str:
    return path.encode(errors="backslashreplace").decode()


def _begin(index: Index, listing: Listing, now: int, afresh: bool) -> tuple[Update, list[Stale]]:
    """Take in the cues, and give the other files to read. With `afresh`, the index is emptied first."""
    if afresh:
        for statement in _SCHEMA.split(";"):
            index.db.execute(statement)
        for table in _TABLES:
            index.db.execute(f"DELETE FROM {table}")
        index.load()
    change = Update(index)
    return change, _follow_cues(change, _stale_files(listing, index.listing()), listing, now)


def _update(index: Index, listing: Listing) -> None:
    db = index.db
    db.execute("BEGIN IMMEDIATE")
    index.load()
    now = time.time_ns()
    change, stale = _begin(index, listing, now, afresh=not index.generation)
    if index.generation and _is_wasteful(index, stale):
        change, stale = _begin(index, listing, now, afresh=True)
    first_new = len(index.columns.flags)
    for done, (folder, name, stamp) in enumerate(stale, 1):
        path = os.path.join(folder, name)
        storable = _storable(path)
        if stamp is None:
            change.drop(storable)
        else:
            change.refresh(storable, data := _read(path, stamp) if path == storable else _NAME_PROBLEM)
            if _is_unsettled(stamp, data, now):
                listing[folder][name] = (stamp[0], 0, 0, 0)
        if index.progress and len(stale) > 500:
            index.progress(tr("Indexing"), done, len(stale))
    for statement in () if index.generation else _LATE_SCHEMA.split(";"):
        db.execute(statement)
    state: dict[str, object] = {"listing": packed(listing), "generation": os.urandom(8).hex()}
    state |= {} if index.generation else {"thesaurus": marshal.dumps(terms.table())}
    state |= _follow_instructions(change, first_new, now)
    if (workspace := index.workspace).checkout or (workspace.with_project and (workspace.state / "sync").exists()):
        change.compare(workspace.project.root, partial(change.follow_authors, first_new))
    change.save_postings(was_empty=not index.generation)
    if change.changed or not index.generation:
        ids = resolve(db, change.ids)
        pair = partial(links.update, db, ids, change.dropped_keys) if index.generation else partial(links.pair_all, db)
        change.compare(workspace.project.folder, pair)
        state |= {**index.columns.dump(), "totals": json.dumps(change.totals())}
    db.executemany("INSERT OR REPLACE INTO state VALUES (?, ?)", state.items())
    db.commit()
    index.load()
