"""Working out what entries say about each other: copies, repeats, replacements and marks."""

import json
import os
import sqlite3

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
        WHERE relation = 'outdates' AND target = entries.id AND newer.state = '' AND NOT newer.shadow
        AND NOT EXISTS (SELECT 1 FROM links AS again WHERE again.relation = 'repeat' AND again.target = entries.id
            AND newer.day IS NOT NULL
            AND again.said > (SELECT max(said) FROM entries AS copy WHERE copy.id = newer.id)))
    WHERE id IN (SELECT target FROM links WHERE relation = 'outdates')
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


def resolve(db: sqlite3.Connection, ids: set[str]) -> set[str]:
    """Work out the links again after the entries with these ids changed. Returns them, with those that were renamed."""
    ids = ids | _keep_former_ids(db)
    db.execute(_SHADOWS, (json.dumps(sorted(ids)),))
    for statement in _RESOLVE.split(";"):
        db.execute(statement)
    return ids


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
