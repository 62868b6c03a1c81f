"""Which folder is the project, and where its memory lives."""

import os
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from ..core.entry import GLOBAL, PRIVATE_FOLDER, PROJECT
from ..core.errors import InvalidInput
from ..core.hosts import HOSTS, WORKBUDDY, Host
from ..core.vocabulary import RECORD_FOLDER
from ..git.work_tree import is_submodule, linked_repository, top_of
from ..messages import tr
from ..text.dates import parse_day
from ..text.patterns import lazy
from .paths import home, path_key, state_folder

GLOBAL_BUDGET = 4000
"""What WorkBuddy injects of the global MEMORY.md."""
_HOSTS_WITH_MEMORY = sorted((host for host in HOSTS.values() if host.folder), key=lambda host: host.rank)
_TIMESTAMPED = lazy(r"(?:automation-)?20\d\d-?\d\d-?\d\d(?:[-_ T]?[\d-]{4,9}|-task-\d+)")

Layout = tuple[str, Path, Path]
"""The host's name, MEMORY.md, and the folder of logs."""


def _layout(host: Host, root: Path) -> Layout:
    folder = root / host.folder / "memory"
    return host.name, (root if host.folder == "." else folder) / "MEMORY.md", folder


class Space:
    """One body of memory. It is written to its first layout and read from all of them."""

    def __init__(self, root: Path, scope: str, layouts: list[Layout]) -> None:
        self.root = root
        self.scope = scope
        self.layouts = layouts
        self.layout, self.long_term, self.folder = layouts[0] if layouts else _layout(WORKBUDDY, root)
        self.long_term_budget = HOSTS[self.layout].long_term_budget if self.layout in HOSTS else GLOBAL_BUDGET
        self.is_in_root = self.long_term.parent == root
        self.twin: Space | None = None
        """The same space in the caller's linked worktree."""
        self.ahead: set[str] = set()
        """The twin's files that are read too."""
        self.host_folders: list[Path] = []
        """Where hosts keep their own notes on the project. These are read with it, and are no part of it."""

    @property
    def exists(self) -> bool:
        return self.folder.is_dir() or self.long_term.is_file()

    @property
    def archive(self) -> Path:
        return self.folder / "archive"

    @property
    def private(self) -> Path:
        return self.folder / PRIVATE_FOLDER

    def close_private_folder(self) -> None:
        """Let only the owner read the private folder. A person or a copy may have left it open."""
        with suppress(OSError):
            if not self.private.is_symlink() and self.private.stat().st_mode & 0o077:
                self.private.chmod(0o700)

    def subfolder(self, path: str | Path) -> str:
        """The folders between the memory folder and a file, such as `archive/2026-03`."""
        parent = os.path.dirname(path)
        for folder in (self.folder, *(folder for _, _, folder in self.layouts)):
            if parent.startswith(f"{folder}{os.sep}"):
                return parent.removeprefix(f"{folder}{os.sep}").replace(os.sep, "/")
        return self.twin.subfolder(path) if self.twin else ""

    def pathspecs(self, top: Path) -> list[str]:
        """Git pathspecs for the space's files, relative to the top of a checkout."""
        places = [place for _, *places in self.layouts for place in places] or [self.folder]
        return [f":(literal){path.relative_to(top).as_posix()}" for path in places if path.is_relative_to(top)]

    def retired_file(self, private: bool) -> Path:
        return (self.private if private else self.archive) / "retired.md"

    def identity_file(self, name: str) -> Path | None:
        """SOUL.md, IDENTITY.md or USER.md, if this space has it."""
        if self.scope == GLOBAL:
            folders = [self.root]
        else:
            folders = [folder.parent for _, _, folder in self.layouts] + [self.root / ".workbuddy"]
        return next((folder / name for folder in folders if (folder / name).is_file()), None)


def global_space() -> Space:
    return Space(home(), GLOBAL, [(GLOBAL, home() / "MEMORY.md", state_folder() / "memory")])


def is_home(folder: Path) -> bool:
    """Whether a folder is a home or a disk's root, and so no project. WorkBuddy overwrites `~/.workbuddy/memory`."""
    return folder in _home_folders(os.path.expanduser("~"), home()) or folder == folder.parent


@lru_cache(maxsize=8)
def _home_folders(user_folder: str, own_home: Path) -> set[Path]:
    user = Path(os.path.realpath(user_folder))
    return {user, user / ".workbuddy", own_home, own_home.parent if own_home.name == ".workbuddy" else own_home}


def _holds_logs(folder: Path) -> bool:
    """Whether a folder has daily logs, or any other file that only this product writes."""
    try:
        with os.scandir(folder) as found:
            if any(item.name.endswith(".md") and parse_day(item.name[:-3]) for item in found):
                return True
        ours = ("archive/retired*.md", "archive/*/DIGEST.md", f"{PRIVATE_FOLDER}/.gitignore", "checkpoints/*-????.md")
        return any(next(folder.glob(pattern), None) for pattern in ours)
    except OSError:
        return False


def layouts_in(root: Path) -> list[Layout]:
    found = []
    for host in _HOSTS_WITH_MEMORY:
        if host.folder == ".":
            found += _layout_in_root(host, root)
        elif os.path.isdir(f"{root}/{host.folder}/memory"):
            found.append(_layout(host, root))
    return found


def _layout_in_root(host: Host, root: Path) -> list[Layout]:
    """The layout with MEMORY.md in the root, if the project has it. Its `memory` folder may be source code instead."""
    has_logs = os.path.isdir(f"{root}/memory") and _holds_logs(root / "memory")
    if not (has_logs or (os.path.isfile(f"{root}/MEMORY.md") and "MEMORY.md" in os.listdir(root))):
        return []
    name, long_term, folder = _layout(host, root)
    return [(name, long_term, folder if has_logs or not _is_source_code(folder) else _layout(WORKBUDDY, root)[2])]


def _is_source_code(folder: Path) -> bool:
    if not folder.is_dir():
        return folder.exists()
    return any(os.path.splitext(name)[1] not in ("", ".md", ".json", ".yaml") for name in os.listdir(folder))


def _main_checkout(folder: Path) -> Path:
    """For a linked worktree, the checkout that it belongs to."""
    if (common := linked_repository(folder)) is None:
        return folder
    # A bare clone has no checkout of its own, and is no place for memory unless some is there already.
    return common.parent if common.name == ".git" else common if layouts_in(common) else folder


def is_throwaway(folder: Path) -> bool:
    return "workbuddy" in folder.parent.name.lower() and bool(_TIMESTAMPED.fullmatch(folder.name))


def default_root() -> Path:
    return state_folder() / "default"


def enclosing_project(root: Path) -> Path | None:
    """The nearest folder above `root`, in the same checkout, that has memory too."""
    top = top_of(root)
    above = (folder for folder in root.parents if top and folder.is_relative_to(top) and not is_home(folder))
    return next((folder for folder in above if layouts_in(folder)), None)


def _is_stray(root: Path) -> bool:
    """Whether its memory is nothing but logs, as a host leaves wherever it is started."""
    if any(state_folder().glob(f"state/{path_key(root)}-*/{RECORD_FOLDER}")):
        return False
    for _, long_term, folder in layouts_in(root):
        names = [name for name in os.listdir(folder) if name != long_term.name] if folder.is_dir() else []
        is_only_logs = PRIVATE_FOLDER not in names and all(name[0] == "." or parse_day(name) for name in names)
        if not is_only_logs or (long_term.is_file() and long_term.stat().st_size):
            return False
    return True


def stray_layouts(start: Path, root: Path) -> list[Layout]:
    """The logs of the packages between the project's root and the folder in which someone works."""
    between = [folder for folder in (start, *start.parents) if root in folder.parents and not _is_inside_layout(folder)]
    return [layout for folder in between for layout in layouts_in(folder)]


def _is_inside_layout(folder: Path) -> bool:
    return folder.name == "memory" and folder.parent.name in (host.folder for host in _HOSTS_WITH_MEMORY)


def require_folder(path: Path) -> None:
    if not path.is_dir():
        raise InvalidInput(tr("{} is not a folder. Check the path, or create it with `memory-skill init DIR`.", path))


def find_root(start: str | os.PathLike[str] | None) -> Path:
    """The nearest folder with memory, else the git checkout, else the starting folder. Stray logs do not count."""
    origin = Path(os.path.realpath(os.path.expanduser(start) if start is not None else os.getcwd()))
    require_folder(origin)
    root = _nearest_root(origin)
    while (outer := enclosing_project(root)) and _is_stray(root):
        root = outer
    return root


def _nearest_root(origin: Path) -> Path:
    nearest, ceilings = None, os.environ.get("GIT_CEILING_DIRECTORIES", "").split(os.pathsep)
    for folder in (origin, *origin.parents):
        if folder == default_root() or is_throwaway(folder):
            return nearest or default_root()
        if is_home(folder) or (folder != origin and str(folder) in ceilings):
            break
        if os.path.lexists(folder / ".git"):
            if not nearest and os.path.isfile(folder / ".git") and not layouts_in(folder) and is_submodule(folder):
                continue  # with no memory of its own, it is part of the project around it
            main = _main_checkout(folder)
            if nearest is None:
                return main
            twin = main / nearest.relative_to(folder)
            return twin if twin.is_dir() else nearest
        if nearest is None and not _is_inside_layout(folder) and layouts_in(folder):
            nearest = folder
    return nearest or (default_root() if is_home(origin) else origin)


def work_tree_of(start: Path, root: Path) -> Path | None:
    """The top of the checkout in which someone at `start` works on the project: the main one, or a linked worktree."""
    for folder in (start, *start.parents):
        if is_home(folder):
            break
        if os.path.lexists(folder / ".git") and any(map(root.is_relative_to, (folder, _main_checkout(folder)))):
            return folder
    return None


def project_space(root: Path, host: str = "") -> Space:
    """A project's space. If it has no memory yet, the host decides the layout."""
    layouts = layouts_in(root)
    if not layouts and host in HOSTS and HOSTS[host].folder == "." and not _is_source_code(root / "memory"):
        layouts = [_layout(HOSTS[host], root)]
    if root == default_root():
        # WorkBuddy also writes logs of its own into each throwaway folder.
        written = sorted(Path(os.path.expanduser("~")).resolve().glob("WorkBuddy/*/.workbuddy/memory"))
        roots = [root, *filter(is_throwaway, (folder.parents[1] for folder in written))]
        layouts = [_layout(WORKBUDDY, folder) for folder in roots]
    return Space(root, PROJECT, layouts)
