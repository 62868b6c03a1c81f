"""Lines that were typed or lifted into MEMORY.md and then deleted. The same lines in the logs are no longer rules.

`deletions.json` in the space's state outlives the index. It holds the typed `lines` of MEMORY.md and git's `head` as
they were last seen, the ids of the `lifted` lines that had no copy then, and those of the `logged` lines that repeated
one which went.
"""

import os
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

from ..files.disk import read_json, write_json
from ..files.spaces import Space
from ..git.work_tree import head_of
from ..text.sameness import restates
from ..text.terms import terms
from .columns import COUNT_BITS
from .database import Index

_TYPED = """SELECT content FROM entries WHERE kind = 'long_term' AND scope = ? AND state = '' AND NOT private
    AND NOT instr(meta, '"id"') ORDER BY content"""
_UNCOPIED = """SELECT id, content FROM entries WHERE id IN (SELECT id FROM lifted WHERE path != :scope)
    AND scope = :scope AND NOT private GROUP BY id HAVING min(kind = 'log' AND state = '')"""
_ENTRY = """SELECT id, content, kind = 'log', coalesce(day, ''), instr(meta, '"time"') FROM entries
    WHERE n = ? AND scope = ? AND state = '' AND trusted"""


def _near(index: Index, scope: str, text: str) -> list[tuple[str, str, bool, str, bool]]:
    """The entries that hold most of the text's terms, or most of whose terms it holds."""
    wanted = set(terms(text))
    shared = Counter(posting >> COUNT_BITS for term in wanted for posting in index.postings(term))
    close = (n for n, count in shared.items() if 2 * count >= min(len(wanted), index.columns.length[n]))
    return [row for number in close for row in index.db.execute(_ENTRY, (number, scope))]


def _only_on(head: str, space: Space, lines: list[str]) -> list[str]:
    """Those that `head` added and the present branch never got. A checkout took them away, not a person."""
    from ..files.encoding import decode
    from ..git.run import PLAIN_DIFF, Git, GitError

    with suppress(GitError):
        for since in ("HEAD...", "HEAD.."):  # since they parted, and now: a squash may have brought a line over
            diff, _ = Git(space.root).bounded("diff", *PLAIN_DIFF, since + head, "--", str(space.long_term))
            added = [line for line in decode(diff).split("\n") if line.startswith("+")]
            lines = [text for text in lines if any(text.partition("\n")[0] in line for line in added)]
        return lines
    return []


def _last_changed(*files: Path) -> str:
    with suppress(OSError):
        return time.strftime("%Y-%m-%d", time.localtime(max(map(os.path.getmtime, files))))
    return "9"


def _logged(index: Index, space: Space, gone: list[str]) -> set[str]:
    last_day = _last_changed(space.long_term)  # what is logged after the day of the deletion counts
    return {
        entry_id
        for text in gone
        for entry_id, content, is_logged, day, _ in _near(index, space.scope, text)
        if is_logged and day <= last_day and restates(text, content)
    }


def _day_deleted(space: Space, entry_id: str, text: str) -> str:
    """In a clone the files are younger than the deletion, so git is asked."""
    from ..files.lifted import FILE
    from ..git.run import Git, GitError

    files = [space.long_term, *space.folder.glob("more-*.md")]
    git, days = Git(space.root), [_last_changed(*files)]
    with suppress(GitError):
        if not git.bounded("status", "--porcelain", "--", *map(str, files))[0]:
            # A copy that was never committed went before its id was.
            for words, paths in ((text.partition("\n")[0][:200], files), (entry_id, [space.archive / FILE])):
                found, _ = git.bounded(
                    "log", "-1", "--format=%as", "--no-textconv", f"-S{words}", "--", *map(str, paths)
                )
                days += found.decode().split()
    return min(days[:2])


def _twins(index: Index, space: Space, entry_id: str, text: str) -> set[str]:
    """The other lines that said what a deleted copy did. One that `store` wrote came later, or it were a duplicate."""
    days = {
        other: day
        for other, content, is_logged, day, is_stored in _near(index, space.scope, text)
        if is_logged and other != entry_id and not is_stored and restates(text, content)
    }
    last_day = _day_deleted(space, entry_id, text) if days else ""
    return {other for other, day in days.items() if day <= last_day}


def _is_kept(index: Index, scope: str, entry_id: str) -> bool:
    """A file other than a log says it, because the line came back or only moved."""
    return any(
        not is_logged and restates(content, text)
        for (text,) in index.db.execute("SELECT content FROM entries WHERE id = ? LIMIT 1", (entry_id,)).fetchall()
        for _, content, is_logged, *_ in _near(index, scope, text)
    )


def follow(index: Index, space: Space) -> bool:
    """Compare MEMORY.md with how it was last seen. True if that changes which lines of the logs count."""
    file = index.workspace.state_of(space.scope) / "deletions.json"
    known, head = read_json(file), head_of(space.root)
    lines = [text for (text,) in index.db.execute(_TYPED, (space.scope,))]
    gone = sorted(set(known.get("lines", ())).difference(lines))
    if gone and known.get("head") not in (head, "", None):
        gone = sorted(set(gone).difference(_only_on(known["head"], space, gone)))
    logged = _logged(index, space, gone).union(known.get("logged", ()))
    uncopied = dict(index.db.execute(_UNCOPIED, {"scope": space.scope}).fetchall())
    for entry_id in uncopied.keys() - logged.union(known.get("lifted", ())):
        logged |= _twins(index, space, entry_id, uncopied[entry_id])
    seen = {"head": head, "lines": lines, "lifted": sorted(uncopied), "logged": sorted(logged)}
    if (known or lines or uncopied) and known != seen:
        with suppress(OSError):  # reading memory must work under a read-only home
            write_json(file, seen, sync=bool(gone))
    rows = {(space.scope, entry_id) for entry_id in logged if not _is_kept(index, space.scope, entry_id)}
    # They join the ids of archive/lifted.md, with the scope in place of a path.
    before = set(index.db.execute("SELECT * FROM lifted WHERE path = ?", (space.scope,)))
    index.db.execute("DELETE FROM lifted WHERE path = ?", (space.scope,))
    index.db.executemany("INSERT INTO lifted VALUES (?, ?)", rows)
    return rows != before
