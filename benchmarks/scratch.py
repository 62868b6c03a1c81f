"""Throw-away homes and projects, so that no benchmark touches real memory."""

import os
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def scratch_home() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        os.environ["MEMORY_SKILL_HOME"] = os.path.join(folder, "home")
        os.environ["MEMORY_SKILL_CACHE"] = os.path.join(folder, "cache")
        yield Path(folder)


def new_project(scratch: Path, entries: Iterable[tuple[str, str]] = (), name: str = "") -> Path:
    """A project with a bullet in a day's log for each (day, text)."""
    root = scratch / name if name else Path(tempfile.mkdtemp(dir=scratch))
    folder = root / ".workbuddy" / "memory"
    folder.mkdir(parents=True)
    days = defaultdict(list)
    for day, text in entries:
        days[day].append(f"- {text}\n")
    for day, lines in days.items():
        (folder / f"{day}.md").write_text(f"# {day}\n\n{''.join(lines)}", "utf-8")
    return root
