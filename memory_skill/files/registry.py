"""The list of known projects, kept outside them. A project's id names its queue, journal and proposals."""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from ..core import validation
from ..core.errors import InvalidInput
from ..messages import tr
from ..results import Json
from .disk import read_json, write_json
from .paths import path_key, state_folder
from .spaces import Space, project_space


def _folder() -> Path:
    return state_folder() / "projects"


def _unchanged_times(space: Space) -> dict[str, int]:
    """Times that a rename leaves alone. They tell a moved folder from a new one that reuses its inode."""
    found = {}
    with suppress(OSError, ValueError):
        for path in [space.folder.parent, space.folder, *sorted(space.folder.glob("*.md"))[:2]]:
            if path != space.root:
                found[str(path.relative_to(space.root))] = path.stat().st_mtime_ns
    return found


def _record_before_rename(space: Space, inode: int) -> Json:
    for file in _folder().glob(f"*-{inode}.json"):
        record = read_json(file)
        if (
            record
            and not os.path.exists(record["root"])
            and record["witnesses"].items() & _unchanged_times(space).items()
        ):
            file.unlink(missing_ok=True)
            return record | {"former_roots": [*record.get("former_roots", ()), record["root"]]}
    return {}


def register(space: Space) -> str:
    """Record the project if it is new, and return its id."""
    key = path_key(space.root)
    try:
        inode = space.root.stat().st_ino
    except OSError:
        return key
    file = _folder() / f"{key}-{inode}.json"
    record = read_json(file)
    if record and (record["witnesses"] or not space.exists):
        return str(record["id"])
    # A new project at a renamed one's old path must not inherit its state, hence the inode.
    fresh = key if space.root.parent == state_folder() else f"{key}-{inode}"
    record = record or _record_before_rename(space, inode) or {"id": fresh}
    with suppress(OSError):  # reading memory must work under a read-only home
        write_json(file, record | {"root": str(space.root), "witnesses": _unchanged_times(space)}, sync=False)
    return str(record["id"])


def renames() -> dict[str, str]:
    """For each former root of a project, where it is now."""
    records = map(read_json, _folder().glob("*.json"))
    return {former: record["root"] for record in records for former in record.get("former_roots", ())}


def known_roots() -> list[Path]:
    return sorted({Path(root) for file in _folder().glob("*.json") if (root := read_json(file).get("root"))})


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
