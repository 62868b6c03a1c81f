"""Which entries have a near twin that was said later. Only entries that share a key are compared."""

import json
import sqlite3
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby

from ..core.entry import LOG, PROJECT, TOPIC
from ..text.sameness import essence
from ..text.twins import are_alike

_LARGEST_GROUP = 12
"""More texts with one key are a series, such as a line for each deployment."""
_MEMBERS = """WITH shared AS (
        SELECT key FROM twin_keys WHERE key IN (SELECT value FROM json_each(?)) GROUP BY key HAVING count(*) > 1)
    SELECT key, n FROM shared JOIN twin_keys USING (key) ORDER BY key"""
_ENTRIES = """SELECT n, id, content, wording, kind, scope, path, section, standing FROM entries
    WHERE n IN (SELECT value FROM json_each(?)) AND NOT shadow"""
_LAST_SAID = """SELECT said, path, line FROM entries WHERE id = ?1 AND state = '' UNION ALL
    SELECT said, path, line FROM links WHERE target = ?1 AND relation IN ('repeat', 'into')
    ORDER BY 1 DESC, 2 DESC, 3 DESC LIMIT 1"""
_KEYS = "SELECT key FROM entries JOIN twin_keys USING (n) WHERE id IN (SELECT value FROM json_each(?))"


@dataclass(frozen=True, slots=True)
class _Member:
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
    members = {}
    for number, entry_id, content, wording, kind, scope, path, section, standing in db.execute(
        _ENTRIES, (json.dumps(list(numbers)),)
    ).fetchall():
        time, place, line = db.execute(_LAST_SAID, (entry_id,)).fetchone() or ("", path, 0)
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
        later = [other for other in latest.values() if other.said > said and _are_twins(member, other)]
        yield from ((member, other) for other in (later[:1] if is_series else later))


def update(db: sqlite3.Connection, ids: set[str], dropped_keys: set[int]) -> None:
    """Pair again the groups of the entries with these ids, and those that lost an entry."""
    keys = json.dumps(list(dropped_keys.union(key for (key,) in db.execute(_KEYS, (json.dumps(list(ids)),)))))
    db.execute("DELETE FROM twins WHERE key IN (SELECT value FROM json_each(?))", (keys,))
    rows = db.execute(_MEMBERS, (keys,)).fetchall()
    members = _load(db, {number for _, number in rows})
    for key, run in groupby(rows, key=lambda row: row[0]):
        pairs = _pairs([members[number] for _, number in run if number in members])
        db.executemany("INSERT INTO twins VALUES (?, ?, ?, ?)", [(key, old.id, new.id, new.said) for old, new in pairs])
