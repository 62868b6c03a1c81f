"""The entries that were noted on a branch whose work the caller's checkout lacks. Git is asked once for each HEAD."""

import json
import os
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

from ..files.disk import read_json, write_json
from ..files.paths import cache_folder, short_key
from ..git.work_tree import fetch_stamp, head_stamp
from .database import Index

_MOST_BRANCHES = 12
_NOTED = "SELECT branch, id FROM entries WHERE branch IS NOT NULL ORDER BY day DESC"
_LOGS = """SELECT path FROM entries WHERE path IN (SELECT path FROM entries WHERE branch IS NOT NULL AND NOT private)
    GROUP BY path HAVING min(id IN (SELECT value FROM json_each(?)))"""


def _ask_git(index: Index, top: Path) -> dict[str, str]:
    from ..files.team import TeamFiles
    from ..git.run import Git, GitError, unmerged_notes

    notes: defaultdict[str, list[str]] = defaultdict(list)
    for branch, entry_id in index.db.execute(_NOTED):
        if branch in notes or len(notes) < _MOST_BRANCHES:
            notes[branch].append(entry_id)
    workspace, found = index.workspace, dict[str, str]()
    with suppress(GitError):  # there is no git, or no commit
        found = unmerged_notes(Git(top), notes, workspace.project.pathspecs(workspace.checkout or top))
    if top == workspace.checkout:
        TeamFiles(workspace).hold_back(path for (path,) in index.db.execute(_LOGS, (json.dumps([*found]),)))
    return found


def unmerged(index: Index) -> dict[str, str]:
    """The branch of each, by id."""
    workspace = index.workspace
    if workspace.checkout and workspace.project.twin:
        _as_seen_from(index, workspace.checkout)  # the notes lie there
    return _as_seen_from(index, top) if (top := workspace.work_tree) else {}


def _as_seen_from(index: Index, top: Path) -> dict[str, str]:
    stamp = f"{head_stamp(top)} {fetch_stamp(top)} {index.totals['branch_notes']}"
    file = cache_folder() / "branches" / f"{short_key(os.fsencode(f'{top} {index.path}'))}.json"
    if (known := read_json(file)).get("stamp") != stamp:
        known = {"stamp": stamp, "notes": _ask_git(index, top)}
        with suppress(OSError):
            write_json(file, known, sync=False)
    return dict(known["notes"])
