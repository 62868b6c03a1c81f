"""Whose each entry is: the one who first committed its words. In a team, a teammate's personal entry does not hold.

Committed words never pass for the user's own unless git says that they are.
"""

import json
import re
from collections import defaultdict
from contextlib import suppress
from functools import partial
from pathlib import Path

from ..core.entry import PROJECT, UNKNOWN_AUTHOR
from ..core.vocabulary import IDENTITY_FILES
from ..files import notation
from ..files.disk import stamp_of
from ..files.encoding import decode
from ..git.run import PLAIN_DIFF, Git, GitError
from ..git.work_tree import git_folder, head_stamp, top_of
from ..text.prose import shorten
from ..text.structure import is_personal
from .database import Index
from .links import work_out_mark
from .rows import as_indexed, parse, words_key

Person = tuple[str, str]
"""A name and a mail address."""

_UNKNOWN: Person = (UNKNOWN_AUTHOR, "")
_MOST_COMMITS = 2000
_SHORTEST_STATEMENT = 12
"""In bytes. A shorter line inside an entry, such as a closing brace, says nothing of who wrote it."""
_ADDED = re.compile(r"(?m)^\+(?!\+\+ )(.*\S)")
_MARKER = re.compile(r"^\s*(?:[-*+]|\d+[.)])\s+")
_UNASSIGNED = "SELECT path, words FROM entries WHERE scope = 'project' AND words NOT IN (SELECT words FROM authors)"
_ASSIGN = """SELECT n, id, type, path, private, author, name, email, content, heading, meta
    FROM entries LEFT JOIN authors USING (words)
    WHERE n >= ? AND scope = 'project' AND (author IS NOT NULL OR name IS NOT NULL OR instr(content, char(10)))"""
_MARK = """UPDATE entries SET author = ?1, state = iif(state IN ('', 'personal'), iif(?2, 'personal', ''), state)
    WHERE n = ?3"""


def _line_key(line: str) -> str:
    return words_key(notation.read(_MARKER.sub("", line))[0])


def _log(git: Git, *options: str) -> tuple[list[tuple[Person, str]], bool]:
    """Each commit's author and text, the oldest first, and whether that is all of them."""
    usual = (f"-{_MOST_COMMITS}", "--no-renames", "--no-show-signature", "--format=%x02%x03%aN%x01%aE")
    log, is_whole = git.bounded("log", *usual, *options)
    commits = []
    for commit in reversed(log.decode(errors="replace").split("\2\3")[1:]):
        head, _, text = commit.partition("\n")
        name, _, email = head.partition("\1")
        commits.append(((name, email), text))
    return commits, is_whole and len(commits) < _MOST_COMMITS


def _assign_added_lines(index: Index, commits: list[tuple[Person, str]]) -> None:
    for person, patch in commits:
        rows = [(_line_key(line), *person) for line in _ADDED.findall(patch)]
        index.db.executemany("INSERT OR IGNORE INTO authors VALUES (?, ?, ?)", rows)


class _History:
    """What git knows of the memory files and identity files of one checkout."""

    def __init__(self, index: Index, git: Git) -> None:
        self._index, self._git, self._space = index, git, index.workspace.project
        identities = filter(None, map(self._space.identity_file, IDENTITY_FILES))
        self.identities = [path for path in identities if path.is_relative_to(git.folder)]
        self._pathspecs = [*self._space.pathspecs(git.folder), *(f":(literal){path}" for path in self.identities)]
        self.tracked = set(map(str, git.tracked(*self._pathspecs)))
        self._is_shallow = (git_folder(git.folder) / "shallow").exists()

    def _commits(self, revisions: str, *options: str) -> tuple[list[tuple[Person, str]], bool]:
        # A shallow clone's first commit seems to add every line.
        options += ("--min-parents=1",) if self._is_shallow else ()
        commits, is_whole = _log(self._git, *options, revisions, "--", *self._pathspecs)
        return commits, is_whole and not self._is_shallow

    def assign_added_lines(self, since: str) -> None:
        revisions = f"{since}..HEAD" if since and self._git.revision(f"{since}^{{commit}}") else "HEAD"
        _assign_added_lines(self._index, self._commits(revisions, "--patch", *PLAIN_DIFF)[0])

    def writers(self) -> defaultdict[str, set[Person]]:
        """Who has changed each file."""
        commits, is_whole = self._commits("HEAD", "--name-only")
        found: defaultdict[str, set[Person]] = defaultdict(set if is_whole else lambda: {_UNKNOWN})
        for person, names in commits:
            for name in filter(None, names.split("\n")):
                found[str(self._git.folder / name)].add(person)
        return found

    def unassigned_lines(self) -> defaultdict[str, set[str]]:
        """By file, the keys of committed entries that no patch showed, as in a shallow clone or a GBK file."""
        found: defaultdict[str, set[str]] = defaultdict(set)
        for path, words in self._index.db.execute(_UNASSIGNED):
            if path in self.tracked:
                found[path].add(words)
        if not found:
            return found
        changed, _ = self._git.bounded("diff", "--name-only", "--no-renames", "-z", "HEAD", "--", *self._pathspecs)
        for path in found.keys() & map(str, self._git.paths_in(changed)):
            name = Path(path).relative_to(self._git.folder).as_posix()
            committed, _ = self._git.bounded("cat-file", "blob", f"HEAD:{name}")
            found[path] &= {words_key(entry.content) for entry in parse(path, PROJECT, "", decode(committed)).entries}
        return found


def _own_names(git: Git) -> list[str]:
    """Empty if git does not know who the user is."""
    with suppress(GitError):
        written = git.text("var", "GIT_AUTHOR_IDENT").rpartition(">")[0] + ">"
        both = f"{written}<{git.text('check-mailmap', '--stdin', data=written.encode())}"
        return [part.strip().casefold() for part in re.split("[<>]", both) if part.strip()]
    return []


def _other_than(me: set[str], person: Person) -> str | None:
    """The name to show, or None for the user."""
    name, email = person
    if me.intersection((name.casefold(), email.casefold())):
        return None
    return shorten(as_indexed(name), 40) or UNKNOWN_AUTHOR


def _sole_writer(me: set[str], people: set[Person]) -> Person:
    """The one who wrote a whole file, if there is one."""
    return min(people) if len({_other_than(me, person) for person in people}) == 1 else _UNKNOWN


def _read_history(index: Index, git: Git, since: str) -> dict[str, object]:
    history = _History(index, git)
    if not (history.tracked and (head := git.revision("HEAD"))):
        return {}
    me = _own_names(git)
    history.assign_added_lines(since)
    unassigned = {path: keys for path, keys in history.unassigned_lines().items() if keys}
    identities = [str(path) for path in history.identities if str(path) in history.tracked]
    writers = history.writers() if unassigned or identities else {}
    for path, keys in unassigned.items():
        person = _sole_writer(set(me), writers[path])
        index.db.executemany("INSERT OR IGNORE INTO authors VALUES (?, ?, ?)", [(key, *person) for key in keys])
    by_file = {path: _other_than(set(me), _sole_writer(set(me), writers[path])) for path in identities}
    return {"head": head, "me": me, "tracked": sorted(history.tracked), "identities": by_file}


def _author_of(index: Index, me: set[str], first: Person | None, content: str) -> str | None:
    """Whoever other than the user wrote its first line, or else a later one."""
    later = [_line_key(line) for line in content.split("\n")[1:] if len(line.strip().encode()) >= _SHORTEST_STATEMENT]
    sql = "SELECT name, email FROM authors WHERE words IN (SELECT value FROM json_each(?)) ORDER BY name"
    people = [*([first] if first else []), *(index.db.execute(sql, (json.dumps(later),)) if later else ())]
    return next(filter(None, (_other_than(me, person) for person in people)), None)


def _read_sync_branch(index: Index, git: Git) -> dict[str, object]:
    """What came from peers by `sync` is theirs too. Without a git identity, all commit under the product's name."""
    _assign_added_lines(index, _log(git, "--patch", *PLAIN_DIFF, "--all", "--", "*.md")[0])
    return {"me": _own_names(git) or [name.casefold() for name in git.identity().values()]}


def follow(index: Index, first_new: int) -> list[str]:
    """Assign authors from the checkout and the `sync` branch. Returns the ids of the reassigned entries."""
    db, workspace, known = index.db, index.workspace, index.authorship()
    before = dict(known)
    # The memory folder may be a submodule.
    top = workspace.checkout and (top_of(workspace.project.folder) or workspace.checkout)
    if top and known.get("stamp") != (stamp := head_stamp(top)):
        with suppress(GitError):
            known |= {"tracked": [], **_read_history(index, Git(top), known.get("head", "")), "stamp": stamp}
    branches = sorted(workspace.state.glob("sync/*.git"))
    if branches and known.get("fetched") != (fetched := [stamp_of(f"{branch}/refs") for branch in branches]):
        for branch in branches:
            with suppress(GitError):
                known |= _read_sync_branch(index, Git(branch, bare=True, like=Git(top) if top else None))
        known["fetched"] = fetched
    if known != before:
        db.execute("INSERT OR REPLACE INTO state VALUES ('authors', ?)", (json.dumps(known),))
        first_new = 0
    changed, me, tracked = [], set(known.get("me", ())), set(known.get("tracked", ()))
    is_team = bool(me) and workspace.is_team
    rows = db.execute(_ASSIGN, (first_new,)).fetchall() if tracked or branches or not first_new else ()
    for number, entry_id, memory_type, path, private, old, name, email, content, heading, meta in rows:
        is_own = private and path not in tracked
        author = None if is_own else _author_of(index, me, None if name is None else (name, email), content)
        if author != old:
            test = partial(is_personal, content, heading.split("\n"), {**json.loads(meta or "{}"), "type": memory_type})
            is_theirs = is_team and author not in (None, UNKNOWN_AUTHOR) and work_out_mark(db, number, test, False)
            db.execute(_MARK, (author, is_theirs, number))
            changed.append(entry_id)
    return changed
