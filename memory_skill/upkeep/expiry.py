"""Removing what the home and the cache keep of projects that were deleted."""

import os
import shutil
from contextlib import suppress
from pathlib import Path

from ..files import registry
from ..files.paths import cache_folder, path_key, state_folder
from ..files.state import State
from ..index.database import erase
from ..session import Session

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
