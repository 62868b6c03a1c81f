"""The command that starts this package's Python."""

import os
import sys
from pathlib import Path


def _python_path() -> set[str]:
    listed = os.environ.get("PYTHONPATH", "")
    return set(map(os.path.abspath, listed.split(os.pathsep))) if listed else set()


def module_command() -> list[str]:
    """The command that runs a module. It ignores the working folder, and PYTHONPATH unless the package is there."""
    installed_in = str(Path(os.path.abspath(__file__)).parents[2])
    return [sys.executable, *([] if installed_in in _python_path() else ["-E"]), "-P", "-m"]


def demote_python_path() -> None:
    """Move PYTHONPATH's folders behind the standard library and the installed packages."""
    sys.path.sort(key=_python_path().__contains__)
