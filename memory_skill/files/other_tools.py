"""The memory files of other tools, which only `import` brings in."""

import os
import shlex
from collections.abc import Iterator
from pathlib import Path

from .scan import stays_inside

_IN_A_PROJECT = (
    ("Serena", ".serena/memories"),
    ("Memory Bank", "memory-bank"),
    ("Memory Bank", "cline_docs"),
    ("Memory Bank", ".kilocode/rules/memory-bank"),
    ("Hermes", ".hermes/memories"),
)


def _has_notes(folder: Path) -> bool:
    return any(path.is_file() and path.stat().st_size for path in folder.rglob("*.md"))


def _command(folder: Path) -> str:
    word = f'"{folder.as_posix()}"' if os.name == "nt" else shlex.quote(str(folder))
    return f"memory-skill import {word}"


def importable(root: Path, with_global: bool) -> Iterator[tuple[str, str]]:
    """Each tool that has notes on this project, with the command that imports them. Hermes has one set for all."""
    for tool, name in _IN_A_PROJECT:
        if os.path.isdir(root / name) and stays_inside(root / name, root) and _has_notes(root / name):
            yield tool, _command(root / name)
    hermes = Path(os.environ.get("HERMES_HOME") or "~/.hermes").expanduser() / "memories"
    if with_global and os.path.isdir(hermes) and _has_notes(hermes):
        yield "Hermes", f"{_command(hermes)} --global"
