"""Keeping the index of commit messages in step with the repository, and taking commits out of it for good."""

import json
import os
from collections.abc import Callable, Collection
from pathlib import Path

from ..conversations.text_index import open_index
from ..core import limits
from ..core.errors import InvalidInput
from ..core.vocabulary import COMMITS, IMPORTS_COMMITS
from ..files.records import record_removed, removed_ids
from ..files.state import State
from ..git.work_tree import head_stamp, top_of
from ..index.database import erase
from ..messages import tr
from ..results import Imported
from ..session import Session
from .search import Commit, commits_path

SOURCE = "git"
"""The name by which `import` and `forget --conversation` know the commits."""
_FORGOTTEN, _READ_AT = "forgotten-commit", "commits-read"
_AT_ONCE = 500


def is_wanted(session: Session) -> bool:
    return bool(session.workspace.database.get(IMPORTS_COMMITS))


def _stamp(session: Session) -> str:
    """A text that changes with every commit, and each day, since commits grow too old."""
    top = top_of(session.workspace.project.root)
    return f"{top} {top and head_stamp(top)} {session.today} {session.settings.conversation_days}"


def is_behind(session: Session) -> bool:
    if session.caller.shared or not is_wanted(session):
        return False
    is_current = session.workspace.database.get(_READ_AT) == _stamp(session)
    return not (is_current and os.path.exists(commits_path(session.workspace.state)))


def _latest(session: Session) -> list[str] | None:
    from .log import latest_hashes  # hooks only ask whether anything is due

    since = session.now.timestamp() - session.settings.conversation_days * 86_400
    found = latest_hashes(session.workspace.project.root, since)
    forgotten = removed_ids(session.workspace.state, _FORGOTTEN)
    return found and [name for name in found if name not in forgotten]


def _update(session: Session, hashes: list[str]) -> tuple[int, int]:
    """Make the index hold these commits, up to the size limit. Counts the new and the known that explain something."""
    from .log import read

    places = {name: len(hashes) - n for n, name in enumerate(hashes)}
    with open_index(commits_path(session.workspace.state), COMMITS) as index:
        texts, sizes = index.kinds[COMMITS], {name: int(size) for name, size in index.stamps().items()}
        room, kept, added = session.settings.conversation_megabytes * limits.MEGABYTE, set[str](), 0
        for start in range(0, len(hashes), _AT_ONCE):
            batch = hashes[start : start + _AT_ONCE]
            missing = {name: places[name] for name in batch if name not in sizes}
            new = {text.source: text for text in read(session.workspace.project.root, missing)} if missing else {}
            sizes |= {name: len(json.dumps(text.data)) for name, text in new.items()}
            kept.update(name for name in batch if (room := room - sizes.get(name, 0)) >= 0)
            with index.db:  # a short transaction, since a hook may be waiting to read
                for name in kept & new.keys():
                    index.reset(name, str(sizes[name]))
                    texts.add(new[name])
                    added += new[name].may_lead
            if room < 0:
                break
        with index.db:
            for name in sizes.keys() - kept:
                index.reset(name)
        return added, texts.count_leading() - added


def keep_up(session: Session) -> None:
    """Bring in the new commits, and drop those that the branch no longer has, if the user has imported any."""
    if is_behind(session):
        stamp = _stamp(session)
        if (hashes := _latest(session)) is not None:
            _update(session, hashes)
        session.workspace.database.note(_READ_AT, {"": stamp})


def import_commits(session: Session, dry_run: bool) -> Imported:
    """Make the commit messages searchable, from now on. This costs no model call."""
    from .log import MOST_COMMITS, read

    session.caller.require_local(tr("Import"))
    root, stamp, days = session.workspace.project.root, _stamp(session), session.settings.conversation_days
    if not top_of(root) or (hashes := _latest(session)) is None:
        raise InvalidInput(tr("Git finds no commit in {}. Run this in a repository that has some.", root))
    if dry_run:
        found = sum(text.may_lead for text in read(root, dict.fromkeys(hashes, 0))) if hashes else 0
        new, known = (0, found) if is_wanted(session) else (found, 0)
    else:
        session.workspace.database.put(IMPORTS_COMMITS, {"": True})
        new, known = _update(session, hashes)
        session.workspace.database.note(_READ_AT, {"": stamp})
        bounds = tr("Up to {:,} commits are read, and none older than conversation_days ({}).", MOST_COMMITS, days)
        session.notify(bounds)
    return Imported(source=SOURCE, imported=0, duplicates=known, files=[], dry_run=dry_run, commits=new)


def matching(state: Path, goes: Callable[[Commit], bool]) -> list[Commit]:
    if not commits_path(state).exists():
        return []
    with open_index(commits_path(state), COMMITS) as index:
        return list(filter(goes, (Commit(**text.data) for text in index.kinds[COMMITS].of(index.stamps()))))


def remove(state: Path, commits: Collection[Commit]) -> None:
    """Take commits out of the index for good. Git's own history keeps them."""
    if commits:
        record_removed(state, _FORGOTTEN, (commit.hash for commit in commits))
        with open_index(commits_path(state), COMMITS) as index:
            with index.db:
                for commit in commits:
                    index.reset(commit.hash)
            index.scrub()


def stop(state: Path) -> None:
    """Drop all imported commits, and bring in no more until the next `import git`."""
    State.of(state).put(IMPORTS_COMMITS, {"": None})
    erase(commits_path(state))
