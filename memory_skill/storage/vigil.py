"""Asking Linux whether anything changed, so that a long-lived process need not look at thousands of files each time.

The kernel queues an event before the write that caused it returns, so an empty queue proves that nothing changed. That
fails for network file systems and for files with a second name, and there every call scans.
"""

from __future__ import annotations

import ctypes
import os
import time
from collections.abc import Callable, Sequence
from contextlib import suppress

from .scan import Listing
from .spaces import Space

_CHANGES = 0xFC6
"""Modify, attributes, moved from and to, create, delete, and the folder's own deletion or move."""
_LOCAL = ("ext4", "xfs", "btrfs", "tmpfs", "overlay", "zfs", "f2fs")
_LONGEST_TRUST_SECONDS = 60


def _is_local(folder: str) -> bool:
    with open("/proc/self/mounts", encoding="utf-8", errors="replace") as mounts:
        rows = [line.split() for line in mounts]
    holding = [row for row in rows if f"{folder}/".startswith(row[1].replace("\\040", " ").rstrip("/") + "/")]
    return bool(holding) and max(reversed(holding), key=lambda row: len(row[1]))[2] in _LOCAL


def _has_one_name(path: str) -> bool:
    return not os.path.islink(path) and os.lstat(path).st_nlink == 1


def _identities(paths: Sequence[str]) -> list[tuple[int, int] | None]:
    found: list[tuple[int, int] | None] = []
    for path in paths:
        try:
            status = os.stat(path)
            found.append((status.st_ino, status.st_ctime_ns))
        except OSError:
            found.append(None)
    return found


class Vigil:
    """A scan, and the proof that it still holds."""

    def __init__(self) -> None:
        self._libc = ctypes.CDLL(None)
        self._descriptor: int = self._libc.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC)
        self._process = os.getpid()
        self._trusted_until = 0.0
        self._listing: Listing = {}
        self._key: object = None
        self._anchors: list[str] = []
        self._anchored: list[tuple[int, int] | None] = []
        self._vetted: Listing = {}
        self._usable = self._descriptor >= 0

    def __del__(self) -> None:
        with suppress(OSError):
            os.close(self._descriptor)

    def _drain(self) -> bool:
        """Empty the queue, and say whether it held anything."""
        seen = False
        with suppress(BlockingIOError):
            while os.read(self._descriptor, 65536):
                seen = True
        return seen

    def _vet(self, listing: Listing) -> bool:
        for folder, files in listing.items():
            known = self._vetted.get(folder)
            if known is None and not _is_local(os.path.realpath(folder)):
                return False
            if not all(
                _has_one_name(os.path.join(folder, name))
                for name, stamp in files.items()
                if not known or known.get(name) != stamp
            ):
                return False
        self._vetted = {folder: dict(files) for folder, files in listing.items()}
        return True

    def listing(self, spaces: Sequence[Space], scan: Callable[[], Listing]) -> Listing:
        # A forked child shares the queue, and would take its parent's events.
        if not self._usable or os.getpid() != self._process:
            return scan()
        quiet = not self._drain() and time.monotonic() < self._trusted_until and spaces == self._key
        if quiet and _identities(self._anchors) == self._anchored:
            return self._listing
        # No watch tells of a folder that appears, or whose parent moves.
        self._key, self._anchors = (
            spaces,
            [str(path) for space in spaces for layout in space.layouts for path in layout[1:]],
        )
        self._anchored = _identities(self._anchors)
        watched = {
            folder
            for folder in self._listing
            if self._libc.inotify_add_watch(self._descriptor, os.fsencode(folder), _CHANGES) >= 0
        }
        self._listing = listing = scan()
        covered = all(folder in watched or not os.path.exists(folder) for folder in listing)
        try:
            self._usable = self._vet(listing)
        except OSError:
            covered = False
        self._trusted_until = time.monotonic() + _LONGEST_TRUST_SECONDS if covered else 0
        return listing
