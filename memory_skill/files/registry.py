"""The list of known projects, kept outside them. A project's id names its state.

Nothing is written into a project to name it, so a clone cannot claim another's state. A folder is known by its inode
and birth time, which a rename keeps. A copy is known by the times of a few files, which a move to another disk or a
backup keeps and git does not, or by the first line of git's own log.
"""

import json
import os
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path

from ..core import validation
from ..core.errors import InvalidInput
from ..messages import tr
from .disk import birth_time
from .paths import path_key, short_key, state_folder
from .spaces import Space, project_space
from .state import State

_KEPT_TIMES = 300
_SECOND = 10**9
_TIMES_AT_PLACE = """SELECT project, times.value FROM records AS place JOIN records AS times USING (project)
    WHERE place.kind = 'project' AND place.key = ? AND json_extract(place.value, '$.inode') || '' = ?
    AND times.kind = 'file-times'"""

FileTimes = list[tuple[str, int]]
"""Paths in a project, each with a time at which it was last changed."""


def _file_times(space: Space) -> FileTimes:
    paths = [space.root, space.root / ".git" / "description", space.folder.parent, space.folder, space.long_term]
    with suppress(OSError):
        paths += [space.folder / name for name in sorted(os.listdir(space.folder))[:2]]
    found = {}
    for path in paths:
        with suppress(OSError, ValueError):
            found[str(path.relative_to(space.root))] = path.stat().st_mtime_ns
    with suppress(OSError, ValueError, IndexError), open(space.root / ".git" / "logs" / "HEAD", "rb") as log:
        first = log.readline(1000)  # it dates the clone or the first commit, and a copy that drops file times keeps it
        began = int(first.partition(b"\t")[0].split()[-2])
        if began + 1 < time.time():  # until then, a new repository in its place could get the same line
            found[f".git/logs/HEAD#{short_key(first)}"] = began * _SECOND
    # Reproducible archives and container images give every file the same early time.
    return [(name, changed) for name, changed in found.items() if changed > _SECOND * 10**9]


def _share_a_time(known: FileTimes, found: FileTimes) -> bool:
    """Whether a file is as it once was. Some backups keep only whole seconds."""
    return not set(found).isdisjoint([*known, *((name, changed - changed % _SECOND) for name, changed in known)])


@dataclass(repr=False)
class Project:
    """A project as it was last seen."""

    id: str
    root: str
    inode: int
    born: int = 0
    """The folder's birth time, or 0 if that is not known."""
    former_roots: list[str] = field(default_factory=list)

    def file_times(self) -> tuple[FileTimes, FileTimes]:
        """The times that its files had when it was first seen, and those that they have had since."""
        saved = State(self.id).get("file-times") or {"first": [], "later": []}
        return [(name, at) for name, at in saved["first"]], [(name, at) for name, at in saved["later"]]

    def is_same_folder(self, space: Space) -> bool:
        """Whether this is the very folder. A new one often gets the inode of one that was deleted."""
        if space.root.stat().st_ino != self.inode:
            return False
        born = birth_time(space.root)
        if born and self.born:
            return born == self.born
        return str(space.root) == self.root or self.is_copied_to(space)

    def is_copied_to(self, space: Space) -> bool:
        """Whether the folder holds a copy of this project. At a new path, times that a template shares do not count."""
        first, later = self.file_times()
        if str(space.root) != self.root and any(name != "." for name, _ in later):
            first = [(name, at) for name, at in first if name.startswith(".git")]
        return _share_a_time(first + later, _file_times(space))

    def is_in_place(self) -> bool:
        """Whether the project is still where it was last seen."""
        try:
            space = project_space(Path(self.root))
            return self.is_same_folder(space) or self.is_copied_to(space)
        except (FileNotFoundError, NotADirectoryError):
            return False
        except OSError:  # such as a folder that may no longer be entered
            return True

    def save(self) -> None:
        state, record = State(self.id), asdict(self)
        del record["id"]
        state.put("project", dict.fromkeys(state.all("project")) | {path_key(Path(self.root)): record}, durable=False)


def known_projects(root: Path | None = None) -> list[Project]:
    """All projects, or those last seen at `root`; the latest first."""
    query, values = "SELECT project, value FROM records WHERE kind = 'project'", []
    if root:
        query, values = f"{query} AND key = ?", [path_key(root)]
    rows = State().rows(f"{query} ORDER BY rowid DESC", values)
    return [Project(project_id, **json.loads(value)) for project_id, value in rows]


def _recognised(space: Space) -> Project | None:
    """The known project that this folder is, or has taken the place of."""
    here = known_projects(space.root)
    if here and space.root.parent == state_folder():  # the home's own default project
        return here[0]
    for project in here:
        if project.is_same_folder(space):
            return project
    known = known_projects()
    candidates = [project for project in known if project.is_same_folder(space)]
    candidates += [project for project in here + known if project.is_copied_to(space)]
    return next((project for project in candidates if project in here or not project.is_in_place()), None)


def former_roots(space: Space) -> list[Path]:
    """The paths that a project has had, and at which nothing stands now."""
    project = _recognised(space) if space.root.is_dir() else None
    roots = [*project.former_roots, project.root] if project else []
    return [Path(root) for root in dict.fromkeys(roots) if not os.path.exists(root)]


def _new_id(root: Path, inode: int) -> str:
    usual = path_key(root) if root.parent == state_folder() else f"{path_key(root)}-{inode}"
    taken = {project.id for project in known_projects()}
    return next(name for name in (usual, *(f"{usual}-{n}" for n in range(len(taken)))) if name not in taken)


def _identified(space: Space, inode: int) -> Project:
    return _recognised(space) or Project(_new_id(space.root, inode), str(space.root), 0)


def _update(project: Project, space: Space, inode: int) -> None:
    """Record where the project is now, and the times of its files."""
    before = asdict(project)
    if project.root != str(space.root):
        project.former_roots = [*dict.fromkeys([*project.former_roots, project.root])]
    project.root, project.inode, project.born = str(space.root), inode, birth_time(space.root)
    if asdict(project) != before:
        project.save()
    (first, later), found = project.file_times(), _file_times(space)
    first = first or found
    later += [each for each in found if each not in first and each not in later]
    State(project.id).put("file-times", {"": {"first": first, "later": later[-_KEPT_TIMES:]}})
    State(project.id).put("last-seen", {"": time.time()})


def register(space: Space) -> str:
    """Record the project as it is now, and return its id."""
    try:
        inode = space.root.stat().st_ino
    except OSError:
        return path_key(space.root)
    found = _file_times(space)
    for project_id, saved in State().rows(_TIMES_AT_PLACE, (path_key(space.root), str(inode))):
        times = json.loads(saved)
        if found and set(found) <= {(name, at) for name, at in times["first"] + times["later"]}:
            return str(project_id)
    try:
        with State().writing(durable=False):
            project = _identified(space, inode)
            _update(project, space, inode)
    except OSError:  # reading memory must work under a read-only home
        project = _identified(space, inode)
    return project.id


def renames() -> dict[str, str]:
    """For each former root of a project, where it is now."""
    return {former: project.root for project in known_projects() for former in project.former_roots}


def known_roots() -> list[Path]:
    return sorted({Path(project.root) for project in known_projects()})


def _has_memory(root: Path) -> bool:
    try:
        return project_space(root).exists
    except OSError:  # such as a folder that may no longer be entered
        return False


def resolve_projects(names: Sequence[str]) -> list[Path]:
    """Roots for names or paths; `all` is every project that has memory."""
    roots = [root for root in known_roots() if _has_memory(root)]
    chosen: list[Path] = []
    for name in validation.labels("projects", names, 100):
        matches = [root for root in roots if name in ("all", root.name) or Path(name).expanduser().resolve() == root]
        if name != "all" and len(matches) != 1:
            listed = ", ".join(map(str, (matches or roots)[:20])) or "none"
            raise InvalidInput(
                tr("{!r} names {} projects. Give `all` or one of these paths: {}.", name, len(matches), listed)
            )
        chosen += matches
    return list(dict.fromkeys(chosen))
