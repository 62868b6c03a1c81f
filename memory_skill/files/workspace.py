"""What one caller sees on disk: a project's space, the global space, and the settings for both."""

import os
from collections.abc import Mapping
from copy import copy
from pathlib import Path

from ..core.entry import GLOBAL, PROJECT
from ..core.errors import InvalidInput
from ..core.hosts import HOSTS
from ..git.work_tree import git_folder, has_remote
from ..messages import tr
from . import registry
from .config import load_settings, user_config_path
from .disk import read_json, stamp_of
from .host_memory import HostMemory
from .paths import state_folder
from .scan import files_ahead, stays_inside
from .spaces import Space, default_root, global_space, project_space, require_folder, stray_layouts, work_tree_of
from .state import State


class Workspace:
    def __init__(
        self,
        root: Path,
        overrides: Mapping[str, object] | None = None,
        host: str = "",
        with_global: bool = True,
        start: str | os.PathLike[str] | None = None,
    ) -> None:
        """Open the project at `root`. `start` is the folder in which the caller works, if that is another."""
        self.host, self.with_global = host, with_global
        self.overrides = overrides or {}
        self.global_space = global_space()
        self.shared_state = state_folder()
        self._root, self._start = root, start
        self._own_state: Path | None = None
        self.can_keep_state = True
        """False once the home has refused a write, as in a sandbox."""
        self.with_project = True
        self.reload()

    def reload(self) -> None:
        self.project = project = project_space(self._root, self.host)
        if self._start:
            project.layouts += stray_layouts(Path(os.path.realpath(self._start)), self._root)
        config = project.folder / "config.yaml"
        folders = [f"{project.root}/{host.folder}" for host in HOSTS.values() if host.folder]
        others = [folder / config.name for _, _, folder in project.layouts[1:] if self.with_project]
        self.watched = [*map(str, (user_config_path(), config, *others)), f"{project.root}/memory", *folders]
        self._stamps = list(map(stamp_of, self.watched))
        self.settings, self.config_problems = load_settings(
            config if self.with_project else None, self.overrides, others
        )
        self.state = self._own_state or self.shared_state / "state" / registry.register(project)
        """The folder of this project's journal and conversations."""
        self.intent_file = self.state / "intent.json"
        top, tree = self.checkout, self.work_tree
        if top and tree and tree != top and self.is_team:
            self._read_worktree_too(top, tree)
        self.host_memory = HostMemory(project, Path(os.path.realpath(self._start or self._root)), top, tree)
        if self.with_project and not self._own_state:
            self.host_memory.find()
        project.host_folders = list(self.host_memory.folders)
        self.watched += self.host_memory.watched
        self._stamps += self.host_memory.watched.values()

    def _read_worktree_too(self, top: Path, tree: Path) -> None:
        heads = [str(git_folder(each) / "logs" / "HEAD") for each in (top, tree)]
        self.watched += heads
        self._stamps += map(stamp_of, heads)
        self.project.twin = twin = project_space(tree / self._root.relative_to(top))
        self.project.ahead = files_ahead(twin, top, tree)

    def note_written(self) -> None:
        """Record the times of the project's files after a change, so that a copy of them is recognised."""
        if not self._own_state:
            registry.register(self.project)

    def refresh(self) -> None:
        """Reload if the settings or the layouts have changed."""
        if list(map(stamp_of, self.watched)) != self._stamps:
            if self._root != default_root():
                require_folder(self._root)  # or a write would make it again where it no longer is
            self.reload()

    @property
    def spaces(self) -> tuple[Space, ...]:
        wanted = ((self.project, self.with_project), (self.global_space, self.with_global))
        return tuple(space for space, included in wanted if included)

    def global_only(self) -> "Workspace":
        """This workspace without the project's entries and settings. Its journal is still the project's."""
        alone = copy(self)
        alone.with_project = False
        alone.reload()
        return alone

    def copied_to(self, root: Path, state: Path) -> "Workspace":
        """A workspace on a temporary copy of a team's files, which is not registered as a project."""
        other = copy(self)
        other._root, other._own_state, other._start, other.with_global = root, state, None, False
        other.overrides = {**self.overrides, "team": "true"}
        other.reload()
        return other

    @property
    def checkout(self) -> Path | None:
        """The top of the git checkout that holds the project's memory."""
        return work_tree_of(self._root, self._root) if self.with_project and not self._own_state else None

    @property
    def work_tree(self) -> Path | None:
        """The checkout in which the caller works, which may be a linked worktree."""
        start, checkout = Path(os.path.realpath(self._start or self._root)), self.checkout
        return checkout if not checkout or start == self._root else work_tree_of(start, self._root) or checkout

    @property
    def is_team(self) -> bool:
        """Whether others may pull this memory. A root with a SOUL.md is one person's assistant, whatever its remote."""
        if self.settings.team != "auto":
            return self.settings.team == "true" and self.with_project
        return bool((top := self.checkout) and has_remote(top)) and not os.path.isfile(self._root / "SOUL.md")

    @property
    def database(self) -> State:
        """This project's part of the state database."""
        return State.of(self.state)

    def state_of(self, scope: str) -> Path:
        return self.shared_state if scope == GLOBAL else self.state

    def subfolder(self, path: str | Path) -> str:
        return self.space(self.scope_of(str(path))).subfolder(path)

    def space(self, scope: str) -> Space:
        if scope == GLOBAL and not self.with_global:
            raise InvalidInput(tr("This connection may not use the global space. Use a token that names `global`."))
        return self.global_space if scope == GLOBAL else self.project

    def scope_of(self, path: str) -> str:
        """`global`, `project`, or the name of the host whose own memory holds the file."""
        space = self.global_space
        if path == str(space.long_term) or path.startswith(f"{space.folder}{os.sep}"):
            return GLOBAL
        return self.host_memory.host_of(path) or PROJECT

    def long_term_budget(self, space: Space) -> int:
        return (self.settings.long_term_budget if space.scope == PROJECT else 0) or space.long_term_budget

    def display(self, path: str | Path) -> str:
        """A path as short as it can be without becoming unclear."""
        path = Path(path)
        if path.is_relative_to(self.project.root) and self.scope_of(str(path)) == PROJECT:
            return path.relative_to(self.project.root).as_posix()
        user = Path(os.path.expanduser("~"))
        return f"~/{path.relative_to(user).as_posix()}" if path.is_relative_to(user) else str(path)

    def may_follow(self, path: Path) -> bool:
        """Whether a path may be used: any but a link in the project that leaves its memory folder."""
        return (
            self.settings.follow_symlinks
            or self.scope_of(str(path)) == GLOBAL
            or path.parent == self.global_space.root
            or os.path.realpath(path) == str(path)
            or any(stays_inside(path, folder) for _, _, folder in self.project.layouts)
        )


_LAST_RECORDS, _LARGEST_RECORD = 4, 64 * 1024


def last_written_is_missing(workspace: Workspace) -> bool:
    """Whether a file that one of the latest changes wrote is gone."""
    folder, should_exist = workspace.state / "journal", dict[str, bool]()
    for name in sorted(os.listdir(folder))[-_LAST_RECORDS:] if folder.is_dir() else ():
        if (folder / name).stat().st_size > _LARGEST_RECORD:
            should_exist = {}  # a tidy-up, which may have moved them
        else:
            changes = read_json(folder / name).get("changes", ())
            should_exist |= {
                change["path"]: change["after"] is not None
                for change in changes
                if change["scope"] in (PROJECT, GLOBAL)
            }
    return any(wanted and not (workspace.project.root / path).exists() for path, wanted in should_exist.items())
