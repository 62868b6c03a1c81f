"""Working out how entries stand to each other: copies, repeats, replacements and near twins."""

from __future__ import annotations

import json
import os
import sqlite3
from collections.abc import Callable, Iterable, Iterator
from itertools import combinations, islice, starmap
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from ..core.entry import LOG, PROJECT, TOPIC
from ..core.errors import MARKS, contained, loss_message
from ..text.sameness import essence
from ..text.similarity import are_alike

if TYPE_CHECKING:
    T = TypeVar("T")


def work_out_mark(db: sqlite3.Connection, number: int, work: Callable[[], T], fallback: T) -> T:
    """What marks the entry with this number. A failure gives `fallback`, and a problem at the entry's line."""
    sql = "INSERT INTO problems SELECT path, line, ? FROM entries WHERE n = ?"
    return contained(work, fallback, lambda error: db.execute(sql, (loss_message(MARKS, error), number)))


# The judge's marks that still hold become links with no path. Their strength is -1 if all of the entry is false.
_RESOLVE = """
DELETE FROM links WHERE path = '';
INSERT INTO links SELECT '', 0, newer, 'outdates', older, -max(kind = 'superseded'), NULL, NULL FROM marks
    WHERE older != newer AND (SELECT count(*) FROM entries WHERE id IN (older, newer) AND scope = marks.scope
        AND checksum = iif(id = older, older_checksum, newer_checksum) AND trusted AND NOT shadow) = 2
    GROUP BY older, newer HAVING NOT max(kind = 'upheld');
UPDATE entries SET repeats = 0, last_seen = NULL, replaced_by = NULL, outdated_by = NULL, deleted = NULL, derived = 0,
    refuted = NULL WHERE derived;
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
    (SELECT source FROM links JOIN entries AS newer ON newer.id = source
        WHERE relation = 'outdates' AND target = entries.id AND newer.state IN ('', 'superseded') AND NOT newer.shadow
        AND NOT EXISTS (SELECT 1 FROM links AS again WHERE again.relation = 'repeat' AND again.target = entries.id
            AND newer.day IS NOT NULL
            AND again.said > (SELECT max(said) FROM entries AS copy WHERE copy.id = newer.id))
        ORDER BY newer.said DESC, source LIMIT 1)
    WHERE id IN (SELECT target FROM links WHERE relation = 'outdates');
UPDATE entries SET refuted = 1 WHERE derived
    AND EXISTS (SELECT 1 FROM links WHERE target = entries.id AND source = outdated_by AND strength < 0)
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


_LARGEST_GROUP = 12
"""More texts with one key are a series, such as a line for each deployment."""
_GROUPS = "SELECT key, json_group_array(n) FROM twin_keys {} GROUP BY key HAVING count(*) > 1"
_AMONG_KEYS = "WHERE key IN (SELECT value FROM json_each(?))"
_ENTRIES = """SELECT n, id, content, wording, kind, scope, path, section, standing FROM entries
    WHERE n IN (SELECT value FROM json_each(?)) AND NOT shadow"""
_SAYINGS = """SELECT id, said, path, line FROM entries WHERE id IN (SELECT value FROM json_each(?1)) AND state = ''
    UNION ALL SELECT target, said, path, line FROM links
        WHERE target IN (SELECT value FROM json_each(?1)) AND relation IN ('repeat', 'into')
    ORDER BY 2, 3, 4"""
_KEYS = "SELECT key FROM entries JOIN twin_keys USING (n) WHERE id IN (SELECT value FROM json_each(?))"


class _Member(NamedTuple):
    id: str
    content: str
    words: set[str]
    kind: str
    path: str
    section: str
    lasts: bool
    said: str
    """Sorts by when it was last said. A project's entry comes after any global one, which it overrides."""


def _load(db: sqlite3.Connection, numbers: set[int]) -> dict[int, _Member]:
    members, rows = {}, db.execute(_ENTRIES, (json.dumps(list(numbers)),)).fetchall()
    last_said = {row[0]: row[1:] for row in db.execute(_SAYINGS, (json.dumps([row[1] for row in rows]),))}
    for number, entry_id, content, wording, kind, scope, path, section, standing in rows:
        time, place, line = last_said.get(entry_id, ("", path, 0))
        said = f"{scope == PROJECT:d} {time} {place} {line:08}"
        lasts = kind != LOG or standing > 0
        members[number] = _Member(entry_id, content, set(wording.split()), kind, path, section, lasts, said)
    return members


def _are_twins(first: _Member, second: _Member) -> bool:
    """The lines of one task tell a story, and those under two headings of a kept file are about two things."""
    if first.path == second.path:
        is_one_task = first.section and first.section == second.section and first.kind in (LOG, TOPIC)
        are_two_topics = first.section and second.section and first.section != second.section and first.kind != LOG
        if is_one_task or are_two_topics:
            return False
    return are_alike(first.words, second.words)


def _pairs(group: list[_Member]) -> Iterator[tuple[_Member, _Member]]:
    """Each member with its later twins. In a series only what lasts gets one, the latest."""
    if len(group) <= _LARGEST_GROUP and not any(starmap(_are_twins, combinations(group, 2))):
        return  # as for most groups, whose texts then need no closer reading
    group.sort(key=lambda member: member.said, reverse=True)
    latest: dict[tuple[str, ...], _Member] = {}
    for member in group:
        latest.setdefault(essence(member.content), member)
        if len(latest) > _LARGEST_GROUP:
            break
    is_series = len(latest) > _LARGEST_GROUP
    for member in group:
        if is_series and not member.lasts:
            continue
        said = latest.get(essence(member.content), member).said
        later = (other for other in latest.values() if other.said > said and _are_twins(member, other))
        yield from ((member, other) for other in islice(later, 1 if is_series else None))


def _pair(db: sqlite3.Connection, rows: Iterable[tuple[int, str]]) -> None:
    """Save the twins in some groups, each of which is a key and its entries' numbers in JSON."""
    groups = {key: json.loads(numbers) for key, numbers in rows}
    members = _load(db, set().union(*groups.values()))
    twins = [
        (key, old.id, new.id, new.said)
        for key, numbers in groups.items()
        for old, new in _pairs([members[number] for number in numbers if number in members])
    ]
    db.executemany("INSERT INTO twins VALUES (?, ?, ?, ?)", twins)


def pair_all(db: sqlite3.Connection) -> None:
    """Find the twins of a new index."""
    _pair(db, db.execute(_GROUPS.format("")))


def update(db: sqlite3.Connection, ids: set[str], dropped_keys: set[int]) -> None:
    """Pair again the groups of the entries with these ids, and those that lost an entry."""
    keys = json.dumps(list(dropped_keys.union(key for (key,) in db.execute(_KEYS, (json.dumps(list(ids)),)))))
    db.execute(f"DELETE FROM twins {_AMONG_KEYS}", (keys,))
    _pair(db, db.execute(_GROUPS.format(_AMONG_KEYS), (keys,)))
