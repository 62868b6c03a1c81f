"""Which folder is the project, and where its memory lives."""

from __future__ import annotations

import os
from pathlib import Path

from ..core.entry import GLOBAL, PROJECT
from ..core.errors import InvalidInput
from ..language.dates import parse_day
from ..language.patterns import lazy
from .paths import home, state_folder

HOST_FOLDERS = {".workbuddy": "workbuddy", ".codebuddy": "codebuddy", ".claude": "claude-code"}
# What each host injects of MEMORY.md; past that it cuts or rewrites the file.
INJECTED_CHARS = {"workbuddy": 8000, "codebuddy": 8000, "claude-code": 20_000, "openclaw": 20_000, GLOBAL: 4000}
PRIVATE_FOLDER = ".private"
_TIMESTAMPED = lazy(r"(?:automation-)?20\d\d-?\d\d-?\d\d(?:[-_ T]?[\d-]{4,9}|-task-\d+)")


class Space:
    """One body of memory. It is written to its first layout and read from all of them."""

    def __init__(self, root: Path, scope: str, layouts: list[tuple[str, Path, Path]]) -> None:
        self.root = root
        self.scope = scope
        self.layouts = layouts
        """(name, MEMORY.md, folder of logs) of each layout that is present."""
        default = root / ".workbuddy" / "memory"
        self.layout, self.long_term, self.folder = (
            layouts[0] if layouts else ("workbuddy", default / "MEMORY.md", default)
        )

    @property
    def exists(self) -> bool:
        return self.folder.is_dir() or self.long_term.is_file()

    @property
    def archive(self) -> Path:
        return self.folder / "archive"

    @property
    def private(self) -> Path:
        return self.folder / PRIVATE_FOLDER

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


def is_personal(folder: Path) -> bool:
    """The home folders are no project: `~/.workbuddy/memory` is a cache that WorkBuddy overwrites."""
    user = Path(os.path.realpath(os.path.expanduser("~")))
    return folder in (user, user / ".workbuddy", home()) or folder / ".workbuddy" == home() or folder == folder.parent


def _holds_logs(folder: Path) -> bool:
    """Or what is left of them after archiving, or anything else that only this product puts there."""
    try:
        with os.scandir(folder) as found:
            if any(item.name.endswith(".md") and parse_day(item.name[:-3]) for item in found):
                return True
        ours = ("archive/retired.md", "archive/*/DIGEST.md", f"{PRIVATE_FOLDER}/.gitignore", "checkpoints/*-????.md")
        return any(next(folder.glob(pattern), None) for pattern in ours)
    except OSError:
        return False


def layouts_in(root: Path) -> list[tuple[str, Path, Path]]:
    found = []
    for name, layout in HOST_FOLDERS.items():
        if os.path.isdir(f"{root}/{name}/memory"):
            found.append((layout, root / name / "memory" / "MEMORY.md", root / name / "memory"))
    has_logs = os.path.isdir(f"{root}/memory") and _holds_logs(root / "memory")
    has_long_term = os.path.isfile(f"{root}/MEMORY.md") and "MEMORY.md" in os.listdir(root)
    if has_logs or has_long_term:
        folder = root / "memory"
        if not has_logs and _is_source_code(folder):
            folder = root / ".workbuddy" / "memory"
        found.append(("openclaw", root / "MEMORY.md", folder))
    return found


def _is_source_code(folder: Path) -> bool:
    if not folder.is_dir():
        return folder.exists()
    return any(os.path.splitext(name)[1] not in ("", ".md", ".json", ".yaml") for name in os.listdir(folder))


def _main_checkout(folder: Path) -> Path:
    """For a linked worktree, the checkout that it belongs to."""
    try:
        git_dir = folder / (folder / ".git").read_text("utf-8").removeprefix("gitdir:").strip()
        common = (git_dir / (git_dir / "commondir").read_text("utf-8").strip()).resolve()
        # Git points back at a real worktree; a forged `.git` file in a download cannot arrange that.
        linked = (git_dir / (git_dir / "gitdir").read_text("utf-8").strip()).resolve() == folder / ".git"
    except (OSError, ValueError):
        return folder
    if not linked:
        return folder
    return common.parent if common.name == ".git" else common


def _is_throwaway(folder: Path) -> bool:
    return "workbuddy" in folder.parent.name.lower() and bool(_TIMESTAMPED.fullmatch(folder.name))


def default_root() -> Path:
    return state_folder() / "default"


def find_root(start: str | os.PathLike[str] | None) -> Path:
    """The nearest folder with memory, else the git checkout, else the starting folder."""
    origin = Path(os.path.realpath(os.path.expanduser(start) if start is not None else os.getcwd()))
    if not origin.is_dir():
        raise InvalidInput(f"{origin} is not a folder. Check the path, or create it with `memory-skill init DIR`.")
    chain = [origin, *origin.parents]
    nearest = None
    for folder in chain:
        if folder == default_root() or _is_throwaway(folder):
            return nearest or default_root()
        if is_personal(folder):
            break
        if os.path.lexists(folder / ".git"):
            main = _main_checkout(folder)
            if nearest is None:
                return main
            twin = main / nearest.relative_to(folder)
            return twin if twin.is_dir() else nearest
        inside_layout = folder.name == "memory" and folder.parent.name in HOST_FOLDERS
        if nearest is None and not inside_layout and layouts_in(folder):
            nearest = folder
    return nearest or (default_root() if is_personal(origin) else origin)


def project_space(root: Path, host: str = "") -> Space:
    """Where there is no memory yet, the host decides the layout."""
    layouts = layouts_in(root)
    if not layouts and host == "openclaw" and not _is_source_code(root / "memory"):
        layouts = [(host, root / "MEMORY.md", root / "memory")]
    if root == default_root():
        # WorkBuddy also writes logs of its own into each throwaway folder.
        own = root / ".workbuddy" / "memory"
        written = sorted(Path(os.path.expanduser("~")).resolve().glob("WorkBuddy/*/.workbuddy/memory"))
        layouts = [
            ("workbuddy", folder / "MEMORY.md", folder)
            for folder in [own, *written]
            if folder is own or _is_throwaway(folder.parents[1])
        ]
    return Space(root, PROJECT, layouts)
