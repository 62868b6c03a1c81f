"""The judge's findings in the index: each entry's cues, the marks between entries, and what was studied."""

import json
import sqlite3
from collections.abc import Sequence

from ..core.entry import Cue, Entry, checksum_of

_A_STUDY = 10
"""Fewer cues were given one by one, and say nothing of the entries around them."""
_CUES_IN = "SELECT id, checksum, words, together FROM cues WHERE path = ? AND kind = 'cue'"


def replace(db: sqlite3.Connection, path: str, scope: str, text: str) -> set[str]:
    """Put a cue file's lines in place of those that it had. Returns the ids of the entries whose cues changed."""
    from ..files import cues  # a hook that finds nothing changed reads no file

    before = set(db.execute(_CUES_IN, (path,)))
    for table in ("cues", "marks"):
        db.execute(f"DELETE FROM {table} WHERE path = ?", (path,))
    for finding in cues.read(text):
        if finding.kind in cues.MARKS:
            older, newer = finding.references
            db.execute("INSERT INTO marks VALUES (?, ?, ?, ?, ?, ?, ?)", (path, scope, finding.kind, *older, *newer))
        else:
            is_cue = finding.kind == cues.CUE
            details = (json.dumps(finding.words, ensure_ascii=False), " ".join(finding.ids)) if is_cue else ("", "")
            rows = [(path, scope, finding.kind, *reference, *details) for reference in finding.references]
            db.executemany("INSERT INTO cues VALUES (?, ?, ?, ?, ?, ?, ?)", rows)
    return {row[0] for row in before ^ set(db.execute(_CUES_IN, (path,)))}


def of_entries(db: sqlite3.Connection, entries: Sequence[Entry]) -> dict[str, list[Cue]]:
    """The cues of those entries that have any, by id. A space's cues hold only for its own entries."""
    sql = """SELECT DISTINCT id, scope, checksum, words, together FROM cues
        WHERE id IN (SELECT value FROM json_each(?)) AND kind = 'cue' ORDER BY words, together"""
    by_id, found = {entry.id: entry for entry in entries}, dict[str, list[Cue]]()
    for entry_id, scope, checksum, words, together in db.execute(sql, (json.dumps(list(by_id)),)):
        entry = by_id[entry_id]
        if (scope, checksum) == (entry.scope, checksum_of(entry.content)):
            found.setdefault(entry_id, []).append(Cue(together.split(), **json.loads(words)))
    return found


def days_without_record(db: sqlite3.Connection) -> tuple[str, str] | None:
    """The first and last day of the project's entries that have cues, if nothing says what else the judge read."""
    if db.execute("SELECT 1 FROM cues WHERE kind = 'studied' AND scope = 'project'").fetchone():
        return None
    sql = "SELECT count(*), min(day), max(day) FROM cues JOIN entries USING (id, scope) WHERE scope = 'project'"
    count, first, last = db.execute(sql).fetchone()
    return (first or "", last or "") if count >= _A_STUDY else None
