"""The entries that were noted on a branch whose work the caller's checkout lacks. Git is asked once for each HEAD."""

import os
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

from ..storage.disk import read_json, write_json
from ..storage.paths import cache_folder, short_key
from ..storage.work_tree import head_stamp
from .database import Index

_MOST_BRANCHES = 12
_NOTED = "SELECT branch, id FROM entries WHERE branch IS NOT NULL ORDER BY day DESC"


def _ask_git(index: Index, top: Path) -> dict[str, str]:
    from ..storage.branches import unmerged_notes
    from ..storage.git import Git, GitError
    from ..storage.team import memory_pathspecs

    notes: defaultdict[str, list[str]] = defaultdict(list)
    for branch, entry_id in index.db.execute(
        "SELECT branch, id FROM entries WHERE branch IS NOT NULL ORDER BY day DESC"
    ):
        if branch in notes or len(notes) < _MOST_BRANCHES:
            notes[branch].append(entry_id)
    with suppress(GitError):  # there is no git, or no commit
        return unmerged_notes(Git(top), notes, memory_pathspecs(index.workspace, Git(index.workspace.checkout or top)))
    return {}


def unmerged(index: Index) -> dict[str, str]:
    """The branch of each, by id."""
    if not (top := index.workspace.work_tree):
        return {}
    stamp = f"{head_stamp(top)} {index.totals['branch_notes']}"
    file = cache_folder() / "branches" / f"{short_key(os.fsencode(f'{top} {index.path}'))}.json"
    if (known := read_json(file)).get("stamp") != stamp:
        known = {"stamp": stamp, "notes": _ask_git(index, top)}
        with suppress(OSError):
            write_json(file, known, sync=False)
    return dict(known["notes"])
