"""Working out what entries say about each other: copies, repeats, replacements and disagreements."""

import json
import os
import sqlite3
from collections.abc import Iterable
from functools import partial
from typing import NamedTuple

from ..core.vocabulary import GENERIC_TITLES
from ..text.statements import contests, same_value
from .problems import work_out_mark
from .revisions import find_overturned

_RESOLVE = """
UPDATE entries SET repeats = 0, last_seen = NULL, replaced_by = NULL, outdated_by = NULL, deleted = NULL, derived = 0
    WHERE derived;
UPDATE entries SET derived = 1, deleted = 1
    WHERE id IN (SELECT id FROM lifted) AND kind = 'log' AND NOT shadow
    AND NOT EXISTS (SELECT 1 FROM entries AS copy WHERE copy.id = entries.id AND copy.scope = entries.scope
        AND copy.kind IN ('long_term', 'topic'))
    AND (NOT private OR id IN (SELECT id FROM lifted WHERE lifted.path GLOB '*.private?lifted.md'));
UPDATE entries SET derived = 1, (repeats, last_seen) =
    (SELECT count(DISTINCT day), max(day) FROM links WHERE relation = 'repeat' AND target IN
        (SELECT entries.id UNION SELECT source FROM links WHERE relation = 'into' AND target = entries.id))
    WHERE id IN (SELECT target FROM links WHERE relation IN ('repeat', 'into'));
UPDATE entries SET derived = 1, replaced_by =
    (SELECT min(source) FROM links WHERE relation = 'supersedes' AND target = entries.id AND source != target)
    WHERE id IN (SELECT target FROM links WHERE relation = 'supersedes');
UPDATE entries SET derived = 1, outdated_by =
    (SELECT min(source) FROM links JOIN entries AS newer ON newer.id = source
        WHERE relation = 'outdates' AND target = entries.id AND newer.state = '' AND NOT newer.shadow)
    WHERE id IN (SELECT target FROM links WHERE relation = 'outdates');
UPDATE entries SET derived = 1, outdated_by =
    (SELECT new.id FROM overturned JOIN entries AS new ON new.n = newer WHERE older = entries.n AND NOT EXISTS
        (SELECT 1 FROM entries AS copy WHERE copy.id = new.id AND NOT copy.shadow AND copy.state != '')
        ORDER BY new.day DESC, new.path DESC, new.line DESC LIMIT 1)
    WHERE outdated_by IS NULL AND n IN (SELECT older FROM overturned)
"""
# In a team, a merge can bring back a forgotten line. One that a person types again has no written id, and holds.
_IS_BACK = """copy.state != 'forgotten' AND instr(copy.meta, '"id"') AND EXISTS (SELECT 1 FROM entries AS gone
    WHERE gone.id = copy.id AND gone.scope = copy.scope AND gone.state = 'forgotten'
    AND gone.path GLOB '*-b???????.md')"""
_SHADOWS = f"""UPDATE entries SET shadow = NOT shadow WHERE id IN (SELECT value FROM json_each(?)) AND shadow =
    (n = (SELECT n FROM entries AS copy WHERE copy.id = entries.id
        ORDER BY {_IS_BACK}, precedence, path, line LIMIT 1))"""
_NAMED_BY_FORMER_ID = """SELECT n, id, own_id, former_id, path, line, former_id IN (SELECT target FROM links) AS linked
    FROM entries WHERE former_id IS NOT NULL AND (id != own_id OR linked OR former_id IN (SELECT id FROM entries))"""
_RETIRED_SLOTS = "SELECT slot FROM entries WHERE derived AND +slot IS NOT NULL AND replaced_by IS NOT NULL"
_RIVALS = """SELECT n, id, value, changed, heading, contested_by, private, content, path FROM entries
    WHERE slot = ? AND state = '' AND trusted AND NOT shadow AND replaced_by IS NULL
    ORDER BY scope = 'project' DESC, coalesce(day, CASE WHEN changed THEN '9' END) DESC, path DESC, line DESC"""
_MOST_VALUES = 6
"""A slot with more values than this is a series of readings, not a setting that changed."""
_MOST_COMPARED = 30


class _Setting(NamedTuple):
    number: int
    id: str
    value: str
    changed: bool
    heading: str
    contested_by: str | None
    private: bool
    content: str
    path: str


def resolve(db: sqlite3.Connection, ids: set[str], slots: set[str]) -> None:
    db.execute(_SHADOWS, (json.dumps(sorted(ids | _keep_former_ids(db))),))
    find_overturned(db, ids)
    before = set(db.execute(_RETIRED_SLOTS))
    for statement in _RESOLVE.split(";"):
        db.execute(statement)
    for slot in slots | {slot for (slot,) in before | set(db.execute(_RETIRED_SLOTS))}:
        _mark_older_values(db, slot)


def _keep_former_ids(db: sqlite3.Connection) -> set[str]:
    """A line in a subfolder keeps its former id while a copy or a relation names it. Returns the ids that changed."""
    changed = set()
    for number, current, own, former, path, line, linked in db.execute(_NAMED_BY_FORMER_ID).fetchall():
        holders = db.execute("SELECT path, state FROM entries WHERE id = ? AND former_id IS NULL", (former,)).fetchall()
        # A file of the same name in another folder holds a twin, not a copy.
        is_twins = any(os.path.basename(other) == os.path.basename(path) for other, _ in holders)
        wanted = former if not is_twins and (linked or any(state != "forgotten" for _, state in holders)) else own
        if wanted != current:
            db.execute("UPDATE entries SET id = ? WHERE n = ?", (wanted, number))
            db.execute("UPDATE links SET source = ? WHERE path = ? AND line = ?", (wanted, path, line))
            changed |= {own, former}
    return changed


def _mark_older_values(db: sqlite3.Connection, slot: str) -> None:
    rows = [_Setting(*row) for row in db.execute(_RIVALS, (slot,))]
    can_differ = 1 < len({row.value for row in rows}) <= _MOST_VALUES
    newer: dict[object, _Setting] = {}
    for row in rows:
        verdict = work_out_mark(db, row.number, partial(_rival_of, row, newer.values()), None) if can_differ else None
        if verdict != row.contested_by:
            db.execute("UPDATE entries SET contested_by = ? WHERE n = ?", (verdict, row.number))
        if can_differ and not row.private and len(newer) < _MOST_COMPARED:
            newer.setdefault((row.value, row.changed, row.heading), row)


def _rival_of(old: _Setting, newer: Iterable[_Setting]) -> str | None:
    """The same subject under two headings may be two things, unless it is named or the newer is worded as a change."""
    from ..text.reach import crosses_headings

    for new in newer:
        headings = {new.heading, old.heading}
        is_together = len(headings) == 1 or headings <= GENERIC_TITLES
        titles = f"{new.heading}\n{old.heading}".split("\n")
        if new.changed or is_together or crosses_headings(old.content, titles, new.path == old.path):
            if same_value(new.value, old.value):
                return None
            if contests(new.content, old.content):
                return new.id
    return None
