"""Single files: whether one has changed, and writes that a crash cannot leave half done."""

import json
import os
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ..results import Json

Stamp = tuple[int, int, int, int]
"""Size, mtime, ctime and mode. An editor can restore the mtime but not the ctime."""


def stamp_from(status: os.stat_result, path: str | os.PathLike[str]) -> Stamp:
    changed = status.st_ctime_ns
    if sys.platform == "win32":
        from .windows import change_time

        changed = change_time(path)
    return status.st_size, status.st_mtime_ns, changed, status.st_mode


def stamp_of(path: str) -> list[int]:
    """A file's size, mtime and ctime; empty if there is no such file."""
    try:
        return list(stamp_from(os.stat(path), path)[:3])
    except OSError:
        return []


def birth_time(path: Path) -> int:
    """When a file was made, in nanoseconds; 0 if the file system does not say."""
    if sys.platform == "linux":
        import ctypes

        wanted, status = 0x800, (ctypes.c_int64 * 32)()  # STATX_BTIME, and a `struct statx`
        statx = getattr(ctypes.CDLL(None), "statx", None)
        is_known = statx and statx(-100, os.fsencode(path), 0, wanted, status) == 0 and status[0] & wanted
        return status[10] * 10**9 + (status[11] & 0xFFFFFFFF) if is_known else 0
    if sys.platform == "win32":
        found = path.stat()  # a file system that keeps none, as under Wine, gives the last change in its place
        return 0 if found.st_ctime_ns == found.st_mtime_ns else found.st_ctime_ns
    return int(getattr(path.stat(), "st_birthtime", 0) * 10**9)


def make_private_folder(folder: Path) -> None:
    if not folder.is_dir():
        make_private_folder(folder.parent)
        folder.mkdir(mode=0o700, exist_ok=True)


def stage(temporary: Path, data: bytes, mode: int, sync: bool = True) -> None:
    """Write a new temporary file, which is deleted again if that fails."""
    temporary.unlink(missing_ok=True)  # a link planted under this name must not be written through
    flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0)
    try:
        with open(os.open(temporary, flags, mode), "wb") as file:
            file.write(data)
            file.flush()
            if sync:
                os.fsync(file.fileno())
    except OSError:
        temporary.unlink(missing_ok=True)
        raise


def _patiently(action: Callable[[], object]) -> None:
    """Run an action, retrying on Windows while a reader or a virus scanner has the file open."""
    for _ in range(40 if sys.platform == "win32" else 0):
        with suppress(PermissionError):
            action()
            return
        time.sleep(0.05)
    action()


def replace(source: Path, target: Path) -> None:
    _patiently(lambda: os.replace(source, target))


def remove(path: Path) -> None:
    _patiently(lambda: path.unlink(missing_ok=True))


def sync_folder(folder: Path) -> None:
    if sys.platform != "win32":
        with suppress(OSError):  # some network file systems cannot
            descriptor = os.open(folder, os.O_RDONLY)
            try:
                os.fsync(descriptor)
            finally:
                os.close(descriptor)


def write_private(path: Path, data: bytes, sync: bool = True) -> None:
    """Replace a file that only its owner may read."""
    make_private_folder(path.parent)
    temporary = path.with_name(f".{path.name}.{os.urandom(4).hex()}.tmp")
    stage(temporary, data, 0o600, sync)
    replace(temporary, path)
    if sync:
        sync_folder(path.parent)


def write_json(path: Path, value: object, sync: bool = True) -> None:
    write_private(path, json.dumps(value).encode(), sync)


def read_json(path: Path) -> "Json":
    """The object in one of our own JSON files; empty if the file is missing or damaged."""
    try:
        value = json.loads(path.read_bytes())
    except (OSError, ValueError):
        return {}
    return value if isinstance(value, dict) else {}
