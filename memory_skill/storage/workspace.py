"""What one caller sees on disk: a project's space, the global space, and the settings for both."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path

from ..core.entry import GLOBAL, PROJECT
from ..core.errors import InvalidInput, StorageError
from . import registry
from .config import load_settings, user_config_path
from .paths import state_folder
from .spaces import INJECTED_CHARS, Space, global_space, project_space


def _stamp(path: str) -> tuple[int, int] | None:
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_size, status.st_ctime_ns + status.st_mtime_ns


class Workspace:
    def __init__(
        self, root: Path, overrides: Mapping[str, object] | None = None, host: str = "", with_global: bool = True
    ) -> None:
        self.host, self.with_global = host, with_global
        self.overrides = overrides or {}
        self.global_space = global_space()
        self.shared_state = state_folder()
        self._watched: list[str] = []
        self._stamps: list[tuple[int, int] | None] = []
        self._root = root
        self.reload()

    def reload(self) -> None:
        self.project = project = project_space(self._root, self.host)
        config = project.folder / "config.yaml"
        hosts = [f"{project.root}/{name}" for name in ("", ".workbuddy", ".codebuddy", ".claude", "memory")]
        self._watched = [str(user_config_path()), str(config), *hosts]
        self._stamps = list(map(_stamp, self._watched))
        self.settings, self.config_problems = load_settings(config, self.overrides)
        self.state = self.shared_state / "state" / registry.register(project)
        """This project's journal, queue and proposals."""
        self.intent_file = self.state / "intent.json"

    def refresh(self) -> None:
        """Notice new settings or layouts, and finish a change that was cut short."""
        if list(map(_stamp, self._watched)) != self._stamps:
            self.reload()
        if os.access(self.intent_file, os.F_OK):
            with self.write_lock():
                pass

    @property
    def spaces(self) -> tuple[Space, ...]:
        return (self.project, self.global_space) if self.with_global else (self.project,)

    def space(self, scope: str) -> Space:
        if scope == GLOBAL and not self.with_global:
            raise InvalidInput("This connection may not use the global space. Use a token that names `global`.")
        return self.global_space if scope == GLOBAL else self.project

    def scope_of(self, path: str) -> str:
        space = self.global_space
        return GLOBAL if path == str(space.long_term) or path.startswith(f"{space.folder}{os.sep}") else PROJECT

    def long_term_budget(self, space: Space) -> int:
        return (self.settings.long_term_budget if space.scope == PROJECT else 0) or INJECTED_CHARS[space.layout]

    def display(self, path: str | Path) -> str:
        """A path as short as it can be without becoming unclear."""
        path = Path(path)
        if path.is_relative_to(self.project.root) and self.scope_of(str(path)) == PROJECT:
            return path.relative_to(self.project.root).as_posix()
        user = Path(os.path.expanduser("~"))
        return f"~/{path.relative_to(user).as_posix()}" if path.is_relative_to(user) else str(path)

    @contextmanager
    def write_lock(self) -> Iterator[None]:
        from .locks import locked
        from .transaction import recover

        try:
            with ExitStack() as stack:
                stack.enter_context(locked(self.shared_state / "write.lock"))
                if sys.platform != "win32" and self.project.root.is_dir():
                    # Also keeps out a process with another home, such as an agent in a container.
                    stack.enter_context(locked(self.project.root))
                if self.intent_file.exists():
                    recover(self)
                yield
        except OSError as error:
            raise StorageError(
                f"Cannot write {error.filename or 'the memory files'}: {error.strerror or error}. "
                "Free some space or mend the permissions, then try again."
            ) from error
