"""Telling that no entry is about a tool call, without opening the memory. Most calls end here, so it imports little.

A full call leaves a note for its working folder: where the index is, and the stamps of the files that are likely to
change. An edit in place to any other file counts from the next prompt, which checks them all.
"""

import json
import os
import sqlite3
from collections.abc import Sequence
from contextlib import closing

from ..core.calls import Call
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


def has_nothing_for(folder: str, files: Sequence[str], command: str) -> bool:
    """False also when that is not certain."""
    try:
        with open(note_file(folder), "rb") as file:
            note = json.load(file)
        if any(stamp_of(path) != stamp for path, stamp in note["stamps"].items()):
            return False
        with closing(sqlite3.connect(f"{note['index']}?mode=ro", timeout=0.1, uri=True)) as db:
            return not triggered(db, Call(note["root"], files, command))
    except (OSError, ValueError, KeyError, TypeError, AttributeError, sqlite3.Error):
        return False
