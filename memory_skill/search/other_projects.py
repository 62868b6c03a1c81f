"""Reading another project, whose failure must not stop the work in this one."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from ..core.containment import contained
from ..core.errors import MemorySkillError
from ..messages import tr
from ..session import Session

if TYPE_CHECKING:
    T = TypeVar("T")


def read_project(session: Session, root: Path, read: Callable[[Session], list[T]]) -> list[T]:
    """What `read` finds in the project at `root`. If that fails, a notice names the project and nothing is found."""

    def report(error: Exception) -> list[T]:
        from ..files.errorlog import explain

        session.notify(tr("The project {} is left out. {}", root, explain(f"reading {root}", error)))
        return []

    def work() -> list[T]:
        with session.in_project(root) as there:
            return read(there)

    try:
        return contained(work, [], report)
    except (MemorySkillError, OSError) as error:
        return report(error)
