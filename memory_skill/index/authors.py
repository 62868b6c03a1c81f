"""Whose each entry is, in a team: the one who first committed its words. A teammate's personal entry does not hold."""

import json
import re
from contextlib import suppress

from ..language.personal import is_personal
from ..language.prose import shorten
from ..markdown import notation
from ..storage.git import PLAIN_DIFF, Git, GitError
from ..storage.team import TeamFiles
from ..storage.work_tree import git_folder, head_stamp
from .database import Index
from .rows import words_key

_MOST_COMMITS = 2000
_ADDED = re.compile(r"(?m)^\+(?!\+\+ )(.*\S)")
_MARKER = re.compile(r"^\s*(?:[-*+]|\d+[.)])\s+")
_ASSIGN = """SELECT n, id, slot, author, name, email, content, heading, meta
    FROM entries LEFT JOIN authors USING (words)
    WHERE n >= ? AND scope = 'project' AND NOT private AND (author IS NOT NULL OR name IS NOT NULL)"""
_MARK = """UPDATE entries SET author = ?1, state = iif(state IN ('', 'personal'), iif(?2, 'personal', ''), state)
    WHERE n = ?3"""


def _read_log(index: Index, git: Git, since: str) -> None:
    # A shallow clone's first commit seems to add every line.
    options = ["--min-parents=1"] * (git_folder(git.folder) / "shallow").exists()
    revisions = f"{since}..HEAD" if since and git.revision(f"{since}^{{commit}}") else "HEAD"
    log, _ = git.bounded(
        "log", f"-{_MOST_COMMITS}", "--patch", "--no-renames", "--format=%x00%aN%x01%aE", *PLAIN_DIFF, *options,
        revisions, "--", *index.workspace.project.pathspecs(git.folder),
    )  # fmt: skip
    for commit in reversed(log.decode(errors="replace").split("\0")[1:]):
        name, _, email = commit.partition("\n")[0].partition("\1")
        rows = [(words_key(notation.read(_MARKER.sub("", line))[0]), name, email) for line in _ADDED.findall(commit)]
        index.db.executemany("INSERT OR IGNORE INTO authors VALUES (?, ?, ?)", rows)


def _own_names(git: Git) -> list[str]:
    """Empty if git does not know who the user is."""
    with suppress(GitError):
        written = git.text("var", "GIT_AUTHOR_IDENT").rpartition(">")[0] + ">"
        both = f"{written}<{git.text('check-mailmap', '--stdin', data=written.encode())}"
        return [part.strip().casefold() for part in re.split("[<>]", both) if part.strip()]
    return []


def follow(index: Index, first_new: int) -> tuple[str, list[tuple[str, str | None]]]:
    """Returns what to keep for next time, and the id and slot of each entry that changed hands."""
    db, workspace = index.db, index.workspace
    (saved,) = db.execute("SELECT value FROM state WHERE key = 'authors'").fetchone() or ("{}",)
    known = json.loads(saved)
    if not (workspace.is_team and workspace.checkout):
        known, first_new = {}, 0
    elif known.get("stamp") != (stamp := head_stamp(workspace.checkout)) and TeamFiles(workspace).tracked:
        with suppress(GitError):
            _read_log(index, git := Git(workspace.checkout), known.get("head", ""))
            known, first_new = {"stamp": stamp, "head": git.revision("HEAD"), "me": _own_names(git)}, 0
    changed, me = [], set(known.get("me", ()))
    for number, entry_id, slot, old, name, email, content, heading, meta in db.execute(
        _ASSIGN, (first_new,)
    ).fetchall():
        author = shorten(name, 40) if me and name and me.isdisjoint((name.casefold(), email.casefold())) else None
        if author != old:
            is_theirs = bool(author) and is_personal(content, heading.split("\n"), json.loads(meta or "{}"), name)
            db.execute(_MARK, (author, is_theirs, number))
            changed.append((entry_id, slot))
    return json.dumps(known), changed
