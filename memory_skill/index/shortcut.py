"""Telling that no entry is about a tool call, without opening the memory. Most calls end here, so it imports little.

A full call leaves a note for its working folder: where the index is, and the stamps of the files that are likely to
change. An edit in place to any other file counts from the next prompt, which checks them all.
"""

import json
import os
import sqlite3
from contextlib import closing

from ..core.calls import Call, call_in, text_in
from ..core.guard_names import GUARDED
from ..files.disk import stamp_of
from ..files.paths import cache_folder, home, short_key

_TRIGGERS = "SELECT n, strength, key, needs, unless FROM triggers WHERE key IN (SELECT value FROM json_each(?))"


def triggered(db: sqlite3.Connection, call: Call) -> dict[int, tuple[int, int, str]]:
    """By entry number: how surely the entry is about the call, how many names they share, and the surest of them."""
    rows = db.execute(f"{_TRIGGERS} ORDER BY strength", (json.dumps([*call.keys, *(["*"] if call.paths else [])]),))
    found: dict[int, tuple[int, int, str]] = {}
    for number, strength, key, needs, unless in rows:
        if call.fits(key, needs, unless):
            name = needs if key == "*" else " ".join(dict.fromkeys(f"{key} {needs}".replace("$", "").split()))
            found[number] = (strength, found[number][1] + 1 if number in found else 1, name.lstrip("@"))
    return found


def note_file(folder: str) -> str:
    return os.path.join(cache_folder(), "calls", short_key(os.fsencode(f"{folder}\0{home()}")) + ".json")


def _may_be_held(db: sqlite3.Connection, event: dict[str, object], root: str) -> bool:
    if not (rows := db.execute("SELECT needs, unless FROM triggers WHERE key = ?", (GUARDED,)).fetchall()):
        return False
    from ..bans.ban import Ban
    from ..bans.use import Use

    use = Use(text_in(event, "tool_name"), event.get("tool_input"), root, text_in(event, "cwd"))
    metas = json.loads(f"[{','.join(meta for meta, _ in rows)}]")
    return any(Ban(meta, entry_id).broken_by(use) for meta, (_, entry_id) in zip(metas, rows, strict=True))


def has_nothing_for(folder: str, event: dict[str, object], to_hold: bool, to_give: bool) -> bool:
    """Whether there is no guard `to_hold` a call, and no entry `to_give` with it. False also if that is not certain."""
    try:
        with open(note_file(folder), "rb") as file:
            note = json.load(file)
        if any(stamp_of(path) != stamp for path, stamp in note["stamps"].items()):
            return False
        with closing(sqlite3.connect(f"{note['index']}?mode=ro", timeout=0.1, uri=True)) as db:
            is_given = to_give and triggered(db, Call(note["root"], *call_in(event)))
            return not (is_given or (to_hold and _may_be_held(db, event, note["root"])))
    except (OSError, ValueError, KeyError, TypeError, AttributeError, sqlite3.Error):
        return False
