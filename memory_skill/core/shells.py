"""The command that starts this package's Python, and how a command is typed in bash, PowerShell and cmd."""

import os
import re
import shlex
import shutil
import sys
from pathlib import Path, PurePath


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


_SPECIAL = re.compile(r'[$`"“”„%!\\]')
"""What one of the three still reads inside double quotes."""


def _quoted(word: str) -> dict[str, str]:
    if not _SPECIAL.search(word):
        return dict.fromkeys(("bash", "PowerShell", "cmd"), f'"{word}"')
    return {
        "bash": shlex.quote(word),
        "PowerShell": "'" + re.sub("['‘’‚‛]", r"\g<0>\g<0>", word) + "'",
        "cmd": '"' + word.replace("%", '"%"') + '"',  # no variable has quotes in its name
    }


def command_frames(root: PurePath) -> dict[str, tuple[str, str]]:
    """For each shell, what goes before and after the arguments. They differ only where no spelling suits all."""
    executable, *flags = module_command()
    python, module, frames = Path(executable).as_posix(), " ".join([*flags, "memory_skill"]), {}
    for shell, folder in _quoted(root.as_posix()).items():
        if shutil.which("memory-skill"):
            program = "memory-skill"
        elif re.fullmatch(r"/[\w/.-]+", python):
            program = f"{python} {module}"
        else:
            call = "& " if shell == "PowerShell" else ""
            program = f"{call}{_quoted(python)[shell]} {module}"
        frames[shell] = program, f"--root {folder}"
    return frames
