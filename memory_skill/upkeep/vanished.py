"""What has gone missing: memory files that vanished before git had them, and projects whose folders were deleted."""

import os
import re
import shutil
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from ..change import Change
from ..core.entry import LOG, PRIVATE_FOLDER, PROJECT, RETIRED, Entry
from ..core.errors import NotFound
from ..entries import placement
from ..files import journal, records, registry
from ..files.buffer import Buffer, append
from ..files.paths import cache_folder, path_key, state_folder
from ..files.state import State
from ..git.run import PLAIN_DIFF, Git, GitError, checkout_of
from ..index.database import erase
from ..messages import counted, tr
from ..results import Problem, Restored
from ..session import Session


@dataclass
class _Life:
    """The changes to one file, from its creation until it vanished or until now."""

    path: Path
    first_stamp: int
    last_stamp: int = 0
    changes: list[journal.FileChange] = field(default_factory=list)
    has_vanished: bool = False
    lost: list[Entry] = field(default_factory=list)
    """Its entries that are nowhere else, and were not removed on purpose."""

    @property
    def key(self) -> str:
        return f"{self.last_stamp} {self.changes[-1]['path']}"

    @property
    def is_private(self) -> bool:
        return PRIVATE_FOLDER in self.path.parts

    @property
    def holds_entries(self) -> bool:
        return self.path.suffix == ".md" and not self.rebuilt.binary and self.path.parent.name != "checkpoints"

    @cached_property
    def rebuilt(self) -> Buffer:
        buffer = Buffer(self.path, PROJECT, "bytes" in self.changes[-1])
        buffer.start_from(None)
        for change in self.changes:
            journal.replay(change, buffer)
        return buffer


def _lives(session: Session) -> list[_Life]:
    """Each file's history in the journal, but for the files that the product itself moved or removed."""
    workspace, ended, current = session.workspace, [], dict[Path, _Life]()
    for _, record in reversed(list(journal.Journal(workspace.state / "journal").newest_first())):
        for change in (change for change in record["changes"] if change["scope"] == PROJECT):
            path, stamp = workspace.project.root / change["path"], record.get("stamp", 0)
            if change["before"] is None and path in current:
                ended.append(current.pop(path))
            life = current.setdefault(path, _Life(path, stamp))
            life.last_stamp = stamp
            life.changes.append(change)
            if change["after"] is None:
                del current[path]
    for life in [*ended, *(life for life in current.values() if not life.path.exists())]:
        life.has_vanished = True
    return [*ended, *current.values()]


def _ids_in_git(git: Git, paths: set[Path]) -> set[str]:
    """The ids that these files have had on any branch, in the stash, or in a commit that was dropped since."""
    options = ("--all", "--reflog", "--full-history", "-m", "--format=", "--patch", "--no-renames", *PLAIN_DIFF)
    patches, _ = git.bounded("log", *options, "--", *(f":(literal){path}" for path in paths))
    return set(re.findall(r"<!--[^>]*?\bid:([\w-]+)", patches.decode(errors="replace")))


def _cleaned(git: Git, lives: list[_Life]) -> list[_Life]:
    """The vanished files that `git clean` may have taken. It spares no file of a kind, ignored or untracked."""
    paths = sorted({life.path for life in lives})
    tracked = git.tracked(*{f":(literal){path.parent}" for path in paths})
    seen_by_git = set(git.not_ignored(paths))

    def kind(life: _Life) -> str:
        return "private" if life.is_private else "untracked" if life.path in seen_by_git else "ignored"

    oldest_spared: dict[str, int] = {}
    for life in (life for life in lives if not life.has_vanished and life.path not in tracked):
        oldest_spared[kind(life)] = min(life.first_stamp, oldest_spared.get(kind(life), life.first_stamp))
    gone = [life for life in lives if life.has_vanished]
    return [life for life in gone if life.last_stamp < oldest_spared.get(kind(life), life.last_stamp + 1)]


def _vanished(session: Session) -> list[_Life]:
    """The files to restore, each with its lost entries. Empty if no entry that still held was lost."""
    if not (git := checkout_of(session.workspace.project.root)):
        return []
    settled = session.workspace.database.get("vanished") or ()
    lives = [life for life in _lives(session) if life.key not in settled and life.path.is_relative_to(git.folder)]
    if not any(life.has_vanished for life in lives):
        return []
    try:
        gone = _cleaned(git, lives)
        elsewhere = _ids_in_git(git, {life.path for life in gone}) if gone else set()
    except GitError:
        return []
    elsewhere |= records.removed_ids(session.workspace.state, records.PURGED, records.WITHDRAWN)
    for life in (life for life in gone if life.holds_entries):
        entries = life.rebuilt.document.entries
        life.lost = [e for e in entries if e.id not in elsewhere and not session.view.paths_holding([e.id])]
    return gone if any(not entry.state for life in gone for entry in life.lost) else []


def vanished_problem(session: Session) -> Problem | None:
    lives = [life for life in _vanished(session) if life.lost]
    if not (lost := {entry.id for life in lives for entry in life.lost if not entry.state}):
        return None
    message = tr(
        "Memory that git never had has vanished, as after `git clean`: {}. `memory-skill restore` brings back what"
        " the journal holds. If you deleted it on purpose, run `memory-skill restore --discard`.",
        counted(len(lost), "entry"),
    )
    return Problem(path=str(lives[0].path), line=1, message=message)


def _put_back(change: Change, life: _Life) -> None:
    """Restore a whole file, or only its entries if a new file is in its place."""
    buffer, lost = change.buffer(life.path, life.rebuilt.binary), life.lost
    if not buffer.exists and (lost or not life.holds_entries):
        buffer.set_data(life.rebuilt.data)
        if life.holds_entries:
            lost_ids = {entry.id for entry in lost}
            buffer.remove(*(entry for entry in buffer.document.entries if entry.id not in lost_ids))
    elif lost and lost[0].kind in (LOG, RETIRED):
        append(buffer, [(entry.content, {**entry.meta, "id": entry.id}) for entry in lost], LOG)
    elif lost:
        placement.add_lasting(buffer, lost, list(map(placement.title_of, lost)))


def restore(session: Session, discard: bool) -> Restored:
    """Bring back the vanished files. With `discard` they stay gone, and are no longer reported."""
    session.caller.require_owner(tr("Restoring"))
    with session.write_lock():
        if not (lives := _vanished(session)):
            raise NotFound(
                tr("No memory files have vanished. `undo` reverses a change, and git has what you committed.")
            )
        with session.change("restore") as change:
            for life in () if discard else lives:
                _put_back(change, life)
            change.ids = [] if discard else list(dict.fromkeys(entry.id for life in lives for entry in life.lost))
            change.summary = tr("Restore {}", counted(len(change.ids), "entry"))
            files = [str(buffer.path) for buffer in change.changed if buffer.path.name != ".gitignore"]
        settled = session.workspace.database.get("vanished") or []
        session.workspace.database.put("vanished", {"": [*settled, *(life.key for life in lives)]})
    return Restored(ids=change.ids, files=files)


GRACE_DAYS = 180
"""A project may only seem gone, as on a disk that is not plugged in."""


def _delete_folder(folder: Path) -> None:
    for path in folder.glob("sync/*.git/objects/*/*"):
        path.chmod(0o700)  # git makes them read-only, and Windows deletes no such file
    if os.path.isdir(folder):
        shutil.rmtree(folder)


def _expire(project_id: str) -> None:
    """Delete a project's files and then its rows, so that a run that is cut short is finished by the next."""
    for path in cache_folder().glob(f"conversations/{project_id}-v*"):
        erase(path)
    _delete_folder(state_folder() / "state" / project_id)
    State(project_id).erase()


def _drop_unused_indexes(session: Session, vacated: list[str], before: float) -> None:
    """Erase the indexes of places where no project is any more."""
    used = tuple(map(path_key, [*registry.known_roots(), session.workspace.global_space.root]))
    left = tuple(path_key(Path(root)) for root in vacated)
    for path in cache_folder().glob("index/*"):
        with suppress(OSError):
            # An index of a place that was never known here may be in use by another home.
            if not path.name.startswith(used) and (path.name.startswith(left) or path.stat().st_mtime < before):
                erase(path)


def expire_deleted_projects(session: Session) -> None:
    """Note which projects are still there, and remove all state of those that have long been gone."""
    now = session.now.timestamp()
    before = now - GRACE_DAYS * 86_400
    vacated = list(registry.renames())
    for project in registry.known_projects():
        state = State(project.id)
        last_seen = state.get("last-seen")
        if last_seen is None or project.is_in_place():
            state.note("last-seen", {"": now})
        elif last_seen < before:
            with suppress(OSError):  # the next run tries again
                _expire(project.id)
                vacated.append(project.root)
    _drop_unused_indexes(session, vacated, before)
