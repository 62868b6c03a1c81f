"""Where a host keeps a memory of its own for a project. It lies in the host's home, outside git."""

import json
import os
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from ..core.errors import InvalidInput
from ..core.hosts import HOSTS, host_home
from ..core.limits import MEGABYTE
from ..git.work_tree import git_folder
from .disk import read_json, stamp_of, write_json
from .paths import cache_folder, path_key
from .spaces import Space, find_root, global_space

_LONGEST_NAME, _SURE_START = 200, 45
"""A host cuts a longer name (in bytes) and adds a hash. It keeps at least the start (in characters)."""
_ROWS_READ, _SETTLED_SECONDS = 50, 60


def _ascii_name(path: str) -> str:
    """A dash for each UTF-16 unit that is no ASCII letter or digit."""
    return "".join(c if c.isascii() and c.isalnum() else "--" if c > "\uffff" else "-" for c in path)


def _joined_name(path: str) -> str:
    parts = path.replace("\\", "-").replace("/", "-").replace(":", "-").split("-")
    return "-".join(filter(None, parts))


class _Scheme(NamedTuple):
    """How a host finds `projects/NAME/memory` in its home."""

    name_of: Callable[[str], str]
    one_for_each: str
    """`repository`, `work tree`, or the `folder` in which it is started."""
    switch: str
    """The setting that turns it off, with dots between its keys."""
    off_variable: str = ""
    folder_setting: str = ""
    """Names the memory folder itself."""
    base_setting: str = ""
    base_variables: tuple[str, ...] = ()
    """Each of these names the folder that holds `projects`."""
    transcripts: str = "."


_SCHEMES = {
    "claude-code": _Scheme(
        _ascii_name, "repository", "autoMemoryEnabled", "CLAUDE_CODE_DISABLE_AUTO_MEMORY", "autoMemoryDirectory"
    ),
    "codebuddy": _Scheme(_joined_name, "folder", "memory.autoMemoryEnabled", "CODEBUDDY_DISABLE_AUTO_MEMORY"),
    "qwen": _Scheme(
        _ascii_name,
        "work tree",
        "memory.enableManagedAutoMemory",
        base_setting="advanced.runtimeOutputDir",
        base_variables=("QWEN_CODE_MEMORY_BASE_DIR", "QWEN_RUNTIME_DIR"),
        transcripts="chats",
    ),
}


def _setting(name: str, *files: Any) -> Any:
    """Its value in the last of the parsed files that has it."""
    found = None
    for value in files:
        for key in name.split("."):
            value = value.get(key) if isinstance(value, dict) else None
        found = found if value is None else value
    return found


def _folder_in(value: object) -> Path | None:
    """The folder that a setting names by an absolute path. The disk is not asked, since a stranger may have set it."""
    if not (isinstance(value, str) and value.isprintable() and os.path.isabs(os.path.expanduser(value))):
        return None
    return Path(os.path.normpath(os.path.expanduser(value)))


def _real(folder: Path) -> Path:
    return Path(os.path.realpath(folder))


def _names_in(folder: Path) -> list[str]:
    try:
        return os.listdir(folder)
    except OSError:
        return []


def _working_folder(transcript: Path) -> str | None:
    """Where a conversation began. Empty if its transcript does not say, and None if it still may."""
    with suppress(OSError), transcript.open("rb") as file:
        for line in islice(file, _ROWS_READ):
            with suppress(ValueError):
                if b'"cwd"' in line and isinstance(folder := _setting("cwd", json.loads(line)), str):
                    return folder
        if time.time() - transcript.stat().st_mtime < _SETTLED_SECONDS:
            return None
    return ""


def _working_folders(transcripts: Path) -> set[str]:
    """Where the conversations in a folder began. Each transcript is read once."""
    names = [name for name in _names_in(transcripts) if name.endswith(".jsonl")]
    cache = cache_folder() / "host-projects" / f"{path_key(transcripts)}.json"
    known = read_json(cache) if names else {}
    found = {name: known[name] if name in known else _working_folder(transcripts / name) for name in names}
    found = {name: folder for name, folder in found.items() if folder is not None}
    if found != known:
        with suppress(OSError):
            write_json(cache, found, sync=False)
    return set(filter(None, found.values()))


class HostMemory:
    """The hosts' own memory for one project, seen from the folder `start`."""

    def __init__(self, project: Space, start: Path, checkout: Path | None, work_tree: Path | None) -> None:
        self._project, self._start, self._checkout = project, start, checkout
        self._anchors = {"repository": checkout or start, "work tree": work_tree or start, "folder": start}
        self.folders: dict[Path, str] = {}
        """The folders to read, each with its host."""
        self.loaded: dict[str, Path] = {}
        """By host, the MEMORY.md that it puts into the context when it is started here."""
        self.mixed: dict[Path, str] = {}
        """The folders that are not read, because another project may write there too."""
        self.redirected: dict[Path, str] = {}
        """The usual folders of the hosts that the project's settings send elsewhere."""
        self.watched: dict[str, list[int]] = {}
        """The stamps of the paths whose change may change all this."""

    def find(self) -> None:
        for name in sorted(_SCHEMES.keys() & HOSTS.keys()):
            self._look(name, _SCHEMES[name])
        self.folders = dict(sorted(self.folders.items()))

    def host_of(self, path: str) -> str:
        """The host whose memory holds a file, if any does."""
        return next((host for folder, host in self.folders.items() if path.startswith(f"{folder}{os.sep}")), "")

    def _watch(self, path: Path) -> bool:
        """Note a path's stamp before it is read, and say whether it exists."""
        self.watched[str(path)] = stamp = stamp_of(str(path))
        return bool(stamp)

    def _read_settings(self, path: Path) -> Any:
        with suppress(OSError, RecursionError):
            if self._watch(path) and os.path.isfile(path) and os.path.getsize(path) <= MEGABYTE:
                return read_json(path)
        return {}

    def _look(self, host: str, scheme: _Scheme) -> None:
        home = host_home(HOSTS[host])
        users = self._read_settings(home / "settings.json")
        bases = [*map(os.environ.get, scheme.base_variables), _setting(scheme.base_setting, users)]
        projects = next(filter(None, map(_folder_in, bases)), home) / "projects"
        moved = _folder_in(_setting(scheme.folder_setting, users))
        if not (self._watch(projects) or moved):
            return
        own = self._project.root / Path(HOSTS[host].home).name
        local = [self._read_settings(own / name) for name in ("settings.json", "settings.local.json")]
        variable = _setting(f"env.{scheme.off_variable}", users, *local) or os.environ.get(scheme.off_variable)
        if str(variable).lower() in ("1", "true") or _setting(scheme.switch, users, *local) is False:
            return
        usual = projects / scheme.name_of(str(self._anchors[scheme.one_for_each])) / "memory"
        found = [_real(folder) for folder in ([moved] if moved else self._folders_in(projects, host, scheme))]
        in_use = _real(moved or usual) if found else None
        # A cloned repository brings these settings along, so they only say what is not in use.
        if named := _folder_in(_setting(scheme.folder_setting, *local)):
            found = [folder for folder in found if folder == named]
            in_use = named if found or named in (folder for _, _, folder in self._project.layouts) else None
            self.redirected |= {} if in_use else {usual: host}
        if in_use:
            self.loaded[host] = in_use / "MEMORY.md"
        self.folders |= {folder: host for folder in found if not self._is_ours(folder)}

    def _is_ours(self, folder: Path) -> bool:
        """Whether a folder overlaps one that is read anyway, as when a user links the host's into the project."""
        own = [self._project.folder, global_space().folder, *(folder for _, _, folder in self._project.layouts)]
        return any(each.is_relative_to(folder) or folder.is_relative_to(each) for each in own)

    def _roots(self) -> list[Path]:
        """The project's root in each of its work trees."""
        root, checkout = self._project.root, self._checkout
        if checkout is None:
            return [root]
        roots, trees = [root], git_folder(checkout) / "worktrees"
        for name in _names_in(trees) if self._watch(trees) else ():
            with suppress(OSError, ValueError):
                link = trees / name / (trees / name / "gitdir").read_text("utf-8").strip()
                tree = _real(link).parent / root.relative_to(checkout)
                roots += [tree] if tree.is_dir() and find_root(tree) == root else []
        return roots

    def _folders_in(self, projects: Path, host: str, scheme: _Scheme) -> Iterator[Path]:
        """The project's memory folders. Names are ambiguous, so the transcripts beside one tell whose it is."""
        roots = self._roots()
        exact = {os.path.normcase(scheme.name_of(str(place))): place for place in (*roots, self._start)}
        starts = [name[:_SURE_START] for name in exact if len(os.fsencode(name)) > _LONGEST_NAME]
        if self._checkout or self._project.layouts:  # else a subfolder is a project by itself
            starts += [os.path.normcase(scheme.name_of(str(root))) + "-" for root in roots]
        prefixes = tuple(starts)
        for name in _names_in(projects):
            place = exact.get(key := os.path.normcase(name))
            if not (place or key.startswith(prefixes)):
                continue
            folder = projects / name / "memory"
            if not (self._watch(folder.parent) and self._watch(folder) and _names_in(folder)):
                continue
            begun = map(Path, _working_folders(folder.parent / scheme.transcripts))
            owners = {self._is_inside(each) for each in begun if self._may_be_named(each, key, scheme)}
            if owners == {True} or (place and not owners and not self._has_namesake(place, scheme.name_of)):
                yield folder
            elif place or True in owners:
                self.mixed[folder] = host

    def _has_namesake(self, folder: Path, name_of: Callable[[str], str]) -> bool:
        """Whether a host gives another folder the same name, as `work/商城` and `work/博客` get."""
        for part in (folder, *folder.parents):
            siblings = _names_in(part.parent) if not part.name.isascii() and self._watch(part.parent) else []
            for name in siblings:
                is_alike = name != part.name and name_of(name) == name_of(part.name)
                if is_alike and (part.with_name(name) / folder.relative_to(part)).is_dir():
                    return True
        return False

    @staticmethod
    def _may_be_named(folder: Path, name: str, scheme: _Scheme) -> bool:
        """Whether the host gives a folder this name. A conversation that was resumed elsewhere began in another."""
        own = os.path.normcase(scheme.name_of(str(folder)))
        return own == name or (len(os.fsencode(own)) > _LONGEST_NAME and own[:_SURE_START] == name[:_SURE_START])

    def _is_inside(self, folder: Path) -> bool:
        """Whether someone who works in a folder works on this project."""
        if folder in (self._project.root, self._start):
            return True
        try:
            return find_root(folder) == self._project.root
        except (InvalidInput, ValueError):
            return folder.is_relative_to(self._project.root)
