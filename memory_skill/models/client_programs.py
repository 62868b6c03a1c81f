"""Where a host's client is on this machine, and the command that starts it."""

import os
import re
import sys
from collections.abc import Sequence
from pathlib import Path

from ..core.errors import ModelError
from ..core.hosts import Host
from ..messages import tr

_SUFFIXES = (".exe", ".cmd") if sys.platform == "win32" else ("",)
_SHIM_TARGET = r'"%~?dp0%?\\([^"%]+)"\s+%\*'


def is_inside(path: Path, project: Path) -> bool:
    """A folder that holds the user's home is no project, whatever else is in it."""
    if Path.home().resolve().is_relative_to(project):
        return False
    return any(Path(os.path.realpath(part)).is_relative_to(project) for part in (path, *path.parents))


def _target_of(shim: Path) -> Path | None:
    """The script or program that npm's or pnpm's `.cmd` file starts."""
    found = re.search(_SHIM_TARGET, shim.read_text("utf-8", "replace"))
    target = shim.parent.joinpath(*found[1].split("\\")) if found else None
    return target if target and target.is_file() and target.suffix.lower() not in (".cmd", ".bat") else None


def _can_run(path: Path) -> bool:
    if not (os.path.isfile(path) and os.access(path, os.X_OK)):
        return False
    return path.suffix != ".cmd" or _target_of(path) is not None


def _on_path(names: Sequence[str], projects: Sequence[Path]) -> Path | None:
    """Never one that a repository brought. A link is kept as it is, since updates move its target."""
    folders = filter(os.path.isabs, os.get_exec_path())
    paths = (Path(folder, name) for folder in folders for name in names)
    return next((path for path in paths if _can_run(path) and not any(is_inside(path, p) for p in projects)), None)


def find_program(host: Host, projects: Sequence[Path]) -> Path | None:
    """The host's client on the PATH, outside these projects."""
    names = host.client.programs if host.client else ()
    return _on_path([name + suffix for name in names for suffix in _SUFFIXES], projects)


def command_for(program: Path, projects: Sequence[Path]) -> list[str]:
    """The words that start it. A `.cmd` file would need a shell, so what it would start is started instead."""
    target = _target_of(program) if program.suffix == ".cmd" else None
    if target is None or target.suffix.lower() == ".exe":
        return [str(target or program)]
    beside = program.with_name("node.exe")
    node = beside if beside.is_file() else _on_path(["node.exe"], projects)
    if not node:
        raise ModelError(tr("{} needs Node.js. Put `node` on the PATH", program))
    return [str(node), str(target)]
