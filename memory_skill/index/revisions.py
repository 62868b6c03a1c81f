"""Which older entries a change of mind overturns, when it was typed into a file. A stored one names them itself."""

import json
import sqlite3
from array import array
from functools import partial

from ..text.changes import LONGEST, overturns
from .columns import COUNT_BITS
from .problems import work_out_mark

# An undated change is taken to be new, and any other undated entry to be old.
_OLDER = f"""SELECT old.n, old.content FROM entries AS old, entries AS new
    WHERE new.n = ? AND old.n IN (SELECT value FROM json_each(?)) AND old.scope = new.scope
    AND (old.private OR NOT new.private) AND length(old.content) <= {LONGEST} AND old.id != new.id
    AND old.type NOT IN ('task', 'conversation')
    AND (coalesce(old.day, iif(old.clues IS NULL, '', '9')), old.path, old.line)
        < (coalesce(new.day, '9'), new.path, new.line)"""
_MOST_HOLDERS = 300
"""A word in more entries than this names no one thing."""


def _holders(db: sqlite3.Connection, term: str) -> set[int]:
    row = db.execute("SELECT entries FROM postings WHERE term = ?", (term,)).fetchone()
    postings = array("I", row[0] if row else b"")
    return {posting >> COUNT_BITS for posting in postings} if len(postings) <= _MOST_HOLDERS else set()


def find_overturned(db: sqlite3.Connection, ids: set[str]) -> None:
    """Judge the pairs in which one entry has one of these ids. The others were judged before."""
    db.execute(
        "DELETE FROM overturned WHERE older NOT IN (SELECT n FROM entries) OR newer NOT IN (SELECT n FROM entries)"
    )
    if not (revisions := db.execute("SELECT n, content, clues FROM entries WHERE clues IS NOT NULL").fetchall()):
        return
    given = json.dumps(sorted(ids))
    fresh = {n for (n,) in db.execute("SELECT n FROM entries WHERE id IN (SELECT value FROM json_each(?))", (given,))}
    for number, text, clues in revisions:
        holders = set().union(*(_holders(db, term) for term in clues.split()))
        if holders := holders if number in fresh else holders & fresh:
            rows = db.execute(_OLDER, (number, json.dumps(sorted(holders)))).fetchall()
            pairs = [(n, number) for n, old in rows if work_out_mark(db, number, partial(overturns, text, old), False)]
            db.executemany("INSERT OR IGNORE INTO overturned VALUES (?, ?)", pairs)
