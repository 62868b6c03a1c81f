"""Keeping the index of commit messages in step with the repository, and taking commits out of it for good."""

import json
import os
from collections.abc import Callable, Collection
from pathlib import Path

from ..conversations.text_index import index_path, open_index
from ..core import limits
from ..core.entry import digest
from ..core.errors import InvalidInput
from ..core.vocabulary import COMMITS, IMPORTS_COMMITS
from ..files.records import record_removed, removed_ids
from ..files.state import State
from ..git.work_tree import head_stamp
from ..index.database import erase
from ..messages import tr
from ..results import Imported
from ..session import Session
from .search import SHORTEST_HASH, Commit, commits_path

SOURCE = "git"
"""The name by which `import` and `forget --conversation` know the commits."""
_FORGOTTEN, _READ_AT = "forgotten-commit", "commits-read"
_AT_ONCE = 500


def is_wanted(session: Session) -> bool:
    return bool(session.workspace.database.get(IMPORTS_COMMITS))


def _folder(session: Session) -> Path:
    """The project's folder in the checkout in which the caller works."""
    workspace = session.workspace
    tree, top = workspace.work_tree, workspace.checkout
    return tree / workspace.project.root.relative_to(top) if tree and top else workspace.project.root


def _stamp(session: Session) -> str:
    """A text that changes with every commit, and each day, since commits grow too old."""
    tree = session.workspace.work_tree
    return f"{tree and head_stamp(tree)} {session.today} {session.settings.conversation_days}"


def is_behind(session: Session) -> bool:
    if session.caller.shared or not is_wanted(session):
        return False
    path = commits_path(session)
    return not (session.workspace.database.get(_READ_AT, path.name) == _stamp(session) and os.path.exists(path))


def _latest(session: Session, revisions: str = "HEAD") -> list[str] | None:
    from .log import latest_hashes  # hooks only ask whether anything is due

    since = session.now.timestamp() - session.settings.conversation_days * 86_400
    return latest_hashes(_folder(session), since, revisions) if session.workspace.work_tree else None


def _mark(text: str) -> str:
    """A checksum of a message, by which it is known after a rebase too."""
    return digest("commit", text, length=12)


def _update(session: Session, hashes: list[str]) -> tuple[int, int, bool]:
    """Make the index hold these commits, up to the size limit.

    Returns how many new and how many known messages explain something, and whether all had room.
    """
    from .log import read

    places, forgotten = {name: -n for n, name in enumerate(hashes)}, removed_ids(session.workspace.state, _FORGOTTEN)
    with open_index(commits_path(session), COMMITS) as index:
        texts, sizes = index.kinds[COMMITS], {name: int(size) for name, size in index.stamps().items()}
        room, kept, added = session.settings.conversation_megabytes * limits.MEGABYTE, set[str](), 0
        gone = sizes.keys() - places.keys()
        for start in range(0, len(hashes), _AT_ONCE):
            batch = hashes[start : start + _AT_ONCE]
            missing = {name: places[name] + len(hashes) for name in batch if name not in sizes}
            new = {text.source: text for text in read(_folder(session), missing)} if missing else {}
            sizes |= {name: len(json.dumps(text.data)) for name, text in new.items()}
            kept.update(name for name in batch if (room := room - sizes.get(name, 0)) >= 0)
            with index.db:  # a short transaction, since a hook may be waiting to read
                for name in kept & new.keys():
                    index.reset(name, str(sizes[name]))
                    if _mark(new[name].data["text"]) not in forgotten:
                        texts.add(new[name])
                        added += new[name].may_lead
            if room < 0:
                break
        with index.db:
            for name in sizes.keys() - kept:
                index.reset(name)
        if gone:  # a message may have been amended to take something out
            index.scrub()
        return added, texts.count_leading() - added, room >= 0


def keep_up(session: Session) -> None:
    """Bring in the new commits, and drop those that the branch no longer has, if the user has imported any."""
    if is_behind(session):
        stamp = _stamp(session)
        if (hashes := _latest(session)) is not None:
            _update(session, hashes)
        session.workspace.database.note(_READ_AT, {commits_path(session).name: stamp})


def import_commits(session: Session, dry_run: bool) -> Imported:
    """Make the commit messages searchable, from now on. This costs no model call."""
    from .log import MOST_COMMITS, read

    session.caller.require_local(tr("Import"))
    stamp, days = _stamp(session), session.settings.conversation_days
    if (hashes := _latest(session)) is None:
        raise InvalidInput(tr("Git finds no commit in {}. Run this in a repository that has some.", _folder(session)))
    if dry_run:
        found = sum(text.may_lead for text in read(_folder(session), dict.fromkeys(hashes, 0))) if hashes else 0
        new, known = (0, found) if is_wanted(session) else (found, 0)
        return Imported(source=SOURCE, imported=0, duplicates=known, files=[], dry_run=True, commits=new)
    session.workspace.database.put(IMPORTS_COMMITS, {"": True})
    new, known, had_room = _update(session, hashes)
    session.workspace.database.note(_READ_AT, {commits_path(session).name: stamp})
    if not had_room or len(hashes) == MOST_COMMITS:
        session.notify(
            tr("Only the latest commits were read: up to {:,}, within conversation_megabytes.", MOST_COMMITS)
        )
    elif not hashes or _has_older(session, len(hashes)):
        session.notify(tr("Commits older than conversation_days ({}) were left out.", days))
    return Imported(source=SOURCE, imported=0, duplicates=known, files=[], dry_run=False, commits=new)


def _has_older(session: Session, count: int) -> bool:
    from .log import latest_hashes

    return len(latest_hashes(_folder(session), 0, "HEAD") or ()) > count


def _paths(state: Path) -> list[Path]:
    """The index of each checkout."""
    usual = index_path(state, f"-{COMMITS}")
    return sorted(usual.parent.glob(f"{usual.stem}*.sqlite"))


def matching(session: Session, state: Path, goes: Callable[[Commit], bool]) -> list[Commit]:
    """Some of a project's imported commits, and in the caller's project those that another branch would bring.

    A commit that one of them names, as a revert does, comes along: it must not be given as if it still held.
    """
    known: dict[str, Commit] = {}
    for path in _paths(state):
        with open_index(path, COMMITS) as index:
            known |= {text.source: Commit(**text.data) for text in index.kinds[COMMITS].of(index.stamps())}
    if state == session.workspace.state and is_wanted(session):
        from .log import read

        others, forgotten = set(_latest(session, "--all") or ()) - known.keys(), removed_ids(state, _FORGOTTEN)
        texts = read(_folder(session), dict.fromkeys(others, 0)) if others else ()
        known |= {text.source: Commit(**text.data) for text in texts if _mark(text.data["text"]) not in forgotten}
    chosen = {name: commit for name, commit in known.items() if goes(commit)}
    words = {word.strip(".,()")[:SHORTEST_HASH] for commit in chosen.values() for word in commit.text.split()}
    return [commit for name, commit in known.items() if name in chosen or name[:SHORTEST_HASH] in words]


def remove(state: Path, commits: Collection[Commit]) -> None:
    """Take commits out of the indexes for good. Git's own history keeps them."""
    record_removed(state, _FORGOTTEN, (_mark(commit.text) for commit in commits))
    for path in _paths(state) if commits else ():
        with open_index(path, COMMITS) as index:
            with index.db:
                for commit in commits:
                    index.reset(commit.hash)
            index.scrub()


def stop(state: Path) -> None:
    """Drop all imported commits, and bring in no more until the next `import git`."""
    State.of(state).put(IMPORTS_COMMITS, {"": None})
    for path in _paths(state):
        erase(path)
