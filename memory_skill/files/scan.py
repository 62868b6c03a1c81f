"""Finding a space's markdown files, each with its stamp."""

import os
import stat
from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from operator import attrgetter
from pathlib import Path

from ..core.entry import CUES_FOLDER, GLOBAL, PRIVATE_FOLDER
from ..core.hosts import INSTRUCTION_FILES
from ..git.work_tree import head_stamp
from ..text import lexicon
from ..text.patterns import lazy
from .disk import Stamp, read_json, stamp_from, write_json
from .paths import cache_folder, short_key
from .spaces import Space

_OUR_OTHER_FOLDERS = frozenset({"artifacts", "checkpoints"})
_OTHERS_FOLDERS = frozenset({"dreaming", "node_modules"})
_NOT_ENTRIES = frozenset({"DREAMS.md", "dreams.md", "DIGEST.md", "SOUL.md", "IDENTITY.md"})
_SUFFIXES = (".md", ".MD", ".Md", ".markdown")
_DEEPEST = 5
# A tool's word for it; or, after MEMORY or a date, a machine's name; or a number after MEMORY.
_CONFLICT_COPY = lazy(
    rf"(?i){lexicon.source('CONFLICT_COPY')}|^(?:memory|[\d-]{{10}})-(?:(?:desktop|laptop)-\w{{7}}|.*macbook.*)\.md$"
    r"|^memory(?: \d+| ?\(\d+\))\.md$"
)
_BY_DESCRIPTOR = os.stat in os.supports_dir_fd and os.listdir in os.supports_fd

_FIELDS = attrgetter("st_size", "st_mtime_ns", "st_ctime_ns", "st_mode")
_KIND, _FILE = 0o170000, stat.S_IFREG

LEAVES_FOLDER: Stamp = (-1, 0, 0, 0)
UNREADABLE: Stamp = (-2, 0, 0, 0)
TOO_DEEP: Stamp = (-3, 0, 0, 0)
RESERVED_NAME: Stamp = (-4, 0, 0, 0)
Listing = dict[str, dict[str, Stamp]]
"""Folder, then file name."""


def stays_inside(path: str | os.PathLike[str], folder: str | os.PathLike[str]) -> bool:
    return (os.path.realpath(path) + os.sep).startswith(os.path.join(folder, ""))


def _stamp_of(path: str, boundary: str | None) -> Stamp | None:
    if boundary and os.path.islink(path) and not stays_inside(path, boundary):
        return LEAVES_FOLDER
    try:
        status = os.stat(path)
    except OSError:
        return None
    return stamp_from(status, path) if stat.S_ISREG(status.st_mode) else None


def _statuses(folder: str) -> dict[str, Stamp]:
    """The stamp of everything in a folder, by name. This is most of a warm search, so the loop runs in C."""
    if _BY_DESCRIPTOR:
        descriptor = os.open(folder, os.O_RDONLY | getattr(os, "O_DIRECTORY", 0))
        try:
            names = os.listdir(descriptor)
            with suppress(FileNotFoundError):  # one vanished meanwhile
                return dict(zip(names, map(_FIELDS, map(partial(os.lstat, dir_fd=descriptor), names)), strict=True))
        finally:
            os.close(descriptor)
    found = {}
    for name in os.listdir(folder):
        with suppress(FileNotFoundError):
            path = os.path.join(folder, name)
            found[name] = stamp_from(os.lstat(path), path)
    return found


def _walk(folder: str, boundary: str | None, listing: Listing, depth: int) -> None:
    try:
        files = listing[folder] = _statuses(folder)
    except OSError as error:
        listing[folder] = {} if isinstance(error, FileNotFoundError | NotADirectoryError) else {".": UNREADABLE}
        return
    # Nearly every name is a log, which is kept as it is.
    rest = [name for name, stamp in files.items() if name[0] != "2" or name[-3:] != ".md" or stamp[3] & _KIND != _FILE]
    for name in rest:
        path, stamp = os.path.join(folder, name), files.pop(name)
        if name[0] == "." and name not in (PRIVATE_FOLDER, CUES_FOLDER):
            continue
        if not os.path.isdir(path):
            if name.endswith(_SUFFIXES) and name not in _NOT_ENTRIES and (target := _stamp_of(path, boundary)):
                files[name] = target
        elif boundary and not stays_inside(path, boundary):
            files[name] = LEAVES_FOLDER
        elif name in _OTHERS_FOLDERS or (boundary and stat.S_ISLNK(stamp[3])):
            continue
        elif name not in _OUR_OTHER_FOLDERS and depth < _DEEPEST:
            _walk(path, boundary, listing, depth + 1)
        elif depth and not folder.endswith(PRIVATE_FOLDER) and _holds_markdown(path):
            files[name] = RESERVED_NAME if name in _OUR_OTHER_FOLDERS else TOO_DEEP


def _holds_markdown(folder: str) -> bool:
    return any(name.endswith(_SUFFIXES) for _, _, names in os.walk(folder) for name in names)


def is_cue_file(path: str | Path) -> bool:
    return os.path.basename(os.path.dirname(path)) == CUES_FOLDER


def is_conflict_copy(name: str) -> bool:
    """True for the second copy that Syncthing, Dropbox, iCloud, OneDrive and their like keep after a clash."""
    return bool(_CONFLICT_COPY.search(name))


def scan(spaces: Iterable[Space], follow_symlinks: bool) -> Listing:
    listing: Listing = {}
    for space in spaces:
        # The global space is the user's own, and dotfile managers link it.
        guarded = not follow_symlinks and space.scope != GLOBAL
        for _, long_term, folder in space.layouts:
            boundary = str(folder) if guarded else None
            if boundary and not stays_inside(folder, folder):
                listing.setdefault(str(folder.parent), {})[folder.name] = LEAVES_FOLDER
            else:
                _walk(str(folder), boundary, listing, 0)
            if long_term.parent != folder and (stamp := _stamp_of(str(long_term), boundary)):
                listing.setdefault(str(long_term.parent), {})[long_term.name] = stamp
        for folder in space.host_folders:
            _walk(str(folder), str(folder), listing, 0)
        if space.twin and space.ahead:
            for place, files in scan([space.twin], follow_symlinks).items():
                listing[place] = {name: files[name] for name in files if os.path.join(place, name) in space.ahead}
    return listing


def instruction_file(space: Space, name: str) -> str | None:
    """The real path of an instruction file. None for a link to anything but the project's ordinary markdown."""
    path = os.path.join(space.root, name)
    if not os.path.islink(path):
        return path
    target = os.path.realpath(path)
    barred = [space.root / ".git", *(place for _, *places in space.layouts for place in places)]
    is_allowed = stays_inside(target, space.root) and not any(stays_inside(target, place) for place in barred)
    return target if is_allowed and target.endswith(_SUFFIXES) else None


def scan_instructions(space: Space) -> dict[str, Stamp]:
    paths = {name: instruction_file(space, name) for name in INSTRUCTION_FILES if space.scope != GLOBAL}
    return {name: stamp for name, path in paths.items() if path and (stamp := _stamp_of(path, None))}


def portable_parts(relative: str) -> list[str] | None:
    """The parts of a path from outside, if on every system it names a visible file below its folder."""
    devices = {"CON", "PRN", "AUX", "NUL", *(f"{name}{n}" for name in ("COM", "LPT") for n in range(10))}
    parts = relative.split("/")
    for part in parts:
        is_odd = not part or part[0] == "." or part[-1] in ". " or len(part.encode(errors="replace")) > 200
        has_bad_character = not part.isprintable() or set(part) & set('\\:*?"<>|')
        if is_odd or has_bad_character or part.partition(".")[0].upper().strip() in devices:
            return None
    return parts


def _ask_git(space: Space, checkout: Path, tree: Path) -> list[str]:
    from ..git.run import Git, GitError

    with suppress(GitError):
        span = f"{Git(checkout).revision('HEAD')}...HEAD"
        changed = Git(tree).run("diff", "-z", "--name-only", "--no-renames", span, "--", *space.pathspecs(tree))
        return [os.fsdecode(name) for name in changed.split(b"\0") if name]
    return []


def files_ahead(space: Space, checkout: Path, tree: Path) -> set[str]:
    """The memory files that a linked worktree has changed since it left the main checkout. Cached by both HEADs."""
    stamp = f"{head_stamp(checkout)} {head_stamp(tree)}"
    file = cache_folder() / "branches" / f"{short_key(os.fsencode(f'{tree} {space.root}'))}.json"
    if (known := read_json(file)).get("stamp") != stamp:
        known = {"stamp": stamp, "names": _ask_git(space, checkout, tree)}
        with suppress(OSError):
            write_json(file, known, sync=False)
    return {str(tree / name) for name in known["names"]}
